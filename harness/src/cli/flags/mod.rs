//! Groups of flags that several commands share.

pub mod authorization;
pub mod calls;
pub mod gates;
pub mod output;
pub mod protection;
pub mod selection;
pub mod target;
pub mod variables;
pub mod verbose;
