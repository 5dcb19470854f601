//! The four paginated lists that a server can offer.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Listing {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl Listing {
    pub const ALL: [Listing; 4] = [Listing::Tools, Listing::Prompts, Listing::Resources, Listing::Templates];

    pub fn of_method(method: &str) -> Option<Listing> {
        Self::ALL.into_iter().find(|listing| listing.method() == method)
    }

    /// The list's name in scenarios and scripts.
    pub const fn name(self) -> &'static str {
        match self {
            Listing::Templates => "templates",
            _ => self.member(),
        }
    }

    pub const fn method(self) -> &'static str {
        match self {
            Listing::Tools => "tools/list",
            Listing::Prompts => "prompts/list",
            Listing::Resources => "resources/list",
            Listing::Templates => "resources/templates/list",
        }
    }

    /// The member of the result that holds the entries.
    pub const fn member(self) -> &'static str {
        match self {
            Listing::Tools => "tools",
            Listing::Prompts => "prompts",
            Listing::Resources => "resources",
            Listing::Templates => "resourceTemplates",
        }
    }

    /// The capability that a server declares if it serves the list.
    pub const fn capability(self) -> &'static str {
        match self {
            Listing::Templates => "resources",
            _ => self.member(),
        }
    }

    /// The member that identifies an entry.
    pub const fn key(self) -> &'static str {
        match self {
            Listing::Tools | Listing::Prompts => "name",
            Listing::Resources => "uri",
            Listing::Templates => "uriTemplate",
        }
    }
}
