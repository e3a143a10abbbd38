use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A component's own `settings` table, which only the component can validate.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Settings(pub(crate) Map<String, Value>);

impl Settings {
    /// The form in which components take it. Equal tables give equal text.
    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }
}
