//! No process that we started outlives the run.
