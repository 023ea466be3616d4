//! The user's choice of models. It is no part of a vault, which may come from a stranger.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ModelSettings {
    /// A name on the hub, or a folder.
    pub embedding: Option<String>,
    pub reranker: Option<String>,
    /// What some models were trained to find before a query and before a passage.
    pub query_prefix: String,
    pub passage_prefix: String,
    /// Whether a watcher embeds, once the models are installed.
    pub watch: bool,
}

impl Default for ModelSettings {
    fn default() -> Self {
        let (query_prefix, passage_prefix) = Default::default();
        Self { embedding: None, reranker: None, query_prefix, passage_prefix, watch: true }
    }
}
