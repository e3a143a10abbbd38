use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A component's own `settings` table, which only the component can validate.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Settings(pub(crate) Map<String, Value>);

impl Settings {
    /// This table with these keys laid over it. Where both have a list, the lists are joined.
    pub fn with(&self, extra: &Map<String, Value>) -> Self {
        let mut table = self.0.clone();
        for (key, value) in extra {
            match (table.get_mut(key), value) {
                (Some(Value::Array(own)), Value::Array(more)) => own.extend_from_slice(more),
                _ => drop(table.insert(key.clone(), value.clone())),
            }
        }
        Self(table)
    }

    /// The form in which components take it. Equal tables give equal text.
    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }
}
