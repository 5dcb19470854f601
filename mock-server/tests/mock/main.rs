//! The mock, used as a client would use it.

mod clients;
mod http;
mod scripts;
mod stream;
mod surface;
