# Reads the notices of watchdog.rs until the harness is gone, and then ends the launches that are left.
# It finds their processes in the same ways as tree.rs. It needs only grep and sleep, and ps where there is no /proc.

trap '' HUP INT TERM

read -r marker
launches=0
groups=' '
while read -r notice id; do
  case $notice in
    launching) launches=$((launches + 1)) ;;
    ended) launches=$((launches - 1)) ;;
    add) groups="$groups$id " ;;
    remove) groups="${groups%% $id *} ${groups#* $id }" ;;
  esac
done
[ "$launches" -gt 0 ] || exit 0

# Prints a line for each process that is no zombie: its id, its parent, its group and its start time.
list_processes() {
  if [ -r /proc/self/stat ]; then
    for file in /proc/[0-9]*/stat; do
      read -r line < "$file" || continue
      set -- ${line##*) }
      [ "$1" = Z ] || echo "${line%% *} $2 $3 ${20}"
    done
  else
    LC_ALL=C ps -A -o pid= -o ppid= -o pgid= -o stat= -o lstart= |
      while read -r id parent group state _weekday _month _day time _year; do
        case $state in Z*) ;; *) echo "$id $parent $group $time" ;; esac
      done
  fi
}

# Prints the id of each process that has the marker in its environment.
list_marked() {
  if [ -r /proc/self/stat ]; then
    for file in $(grep -l "$marker=" /proc/[0-9]*/environ); do
      file=${file#/proc/}
      echo "${file%/environ}"
    done
  else
    ps -A -E -ww -o pid= -o command= | while read -r id rest; do
      case $rest in *" $marker="*) echo "$id" ;; esac
    done
  fi
}

# Whether the list $1, which has a space on both sides of each item, holds $2.
has() {
  case $1 in *" $2 "*) return 0 ;; esac
  return 1
}

# Sets `members` to the ids of our processes. `known` keeps each with its start time, as ids are reused.
known=' '
search() {
  processes=$(list_processes)
  marked=" $(echo $(list_marked)) "
  members=' '
  before=
  while [ "$members" != "$before" ]; do
    before=$members
    set -- $processes
    while [ $# -ge 4 ]; do
      id=$1 parent=$2 group=$3 start=$4
      shift 4
      has "$members" "$id" && continue
      if has "$marked" "$id" || has "$groups" "$group" || has "$members" "$parent" || has "$known" "$id@$start"; then
        members="$members$id "
        known="$known$id@$start "
      fi
    done
  done
  # Now that the harness is gone, nothing keeps a group's id from being reused.
  groups=' '
  [ "$members" != ' ' ]
}

# Sends the signal $1 to each member, after its parent.
signal_members() {
  signal=$1
  signalled=' '
  before=
  while [ "$signalled" != "$before" ]; do
    before=$signalled
    set -- $processes
    while [ $# -ge 4 ]; do
      id=$1 parent=$2
      shift 4
      has "$members" "$id" || continue
      has "$signalled" "$id" && continue
      if has "$signalled" "$parent" || ! has "$members" "$parent"; then
        signalled="$signalled$id "
      fi
    done
  done
  kill -s "$signal" $signalled
}

search || exit 0
signal_members TERM
sleep 0.5 || sleep 1
for _attempt in 1 2 3; do
  search || exit 0
  signal_members KILL
done
