//! The values that every other layer speaks in. No I/O.

mod filter;
mod finding;
mod hash;
mod kind;
mod layer;
mod link;
mod meta;
mod path;
mod problem;
mod scope;
mod text;
mod topic;
mod vector;

pub use filter::Filter;
pub use finding::{Finding, FindingCode};
pub use hash::ContentHash;
pub use kind::{Kind, Status};
pub use layer::{LayerFile, LayerSort, Usage};
pub use link::{Link, LinkSyntax};
pub use meta::{CredentialSighting, NoteMeta};
pub use path::NotePath;
pub use problem::{Problem, ProblemCode};
pub use scope::{DeclaredScope, Scope, project_name};
pub use text::{capitalised, counted, fold, shorten};
pub use topic::{Topic, TopicKey};
mod evidence;
mod file;
pub use evidence::WordEvidence;
pub use file::{Extent, Fingerprint, Observed, Role};
pub use path::copy_path;
pub use vector::Vector;
