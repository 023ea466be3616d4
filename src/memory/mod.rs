//! The rules of memory: what may be saved, where it belongs, and what has gone bad. They give
//! evidence and advice, need no model, and do no I/O.

pub mod audit;
pub mod doubts;
pub mod draft;
pub mod gate;
pub mod identity;
pub mod import;
pub mod lifecycle;
pub mod likeness;
pub mod naming;
pub mod neighbours;
pub mod passages;
pub mod projects;
pub mod route;
pub mod scope;
mod secret;
pub mod union;
mod wording;
