//! A plugin's `settings` table, as a type of its own.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Failure;

/// Declares a plugin's settings, each with its default.
///
/// Users spell the keys with dashes, and an unknown key is an error. For any other shape, derive
/// serde's `Deserialize` yourself.
///
/// ```
/// ringfence_sdk::settings! {
///     struct Limits {
///         /// In characters.
///         line_length: usize = 100,
///         spared: Vec<String> = Vec::new(),
///     }
/// }
///
/// let limits: Limits = ringfence_sdk::parse_settings(r#"{"line-length": 80}"#).unwrap();
/// assert_eq!((limits.line_length, limits.spared.len()), (80, 0));
/// assert_eq!(Limits::default().line_length, 100);
/// ```
#[macro_export]
macro_rules! settings {
    ($(#[$outer:meta])* $visibility:vis struct $name:ident {
        $($(#[$inner:meta])* $shown:vis $field:ident: $type:ty = $default:expr),* $(,)?
    }) => {
        #[derive($crate::__serde::Deserialize)]
        #[serde(crate = "::ringfence_sdk::__serde")]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        $(#[$outer])*
        $visibility struct $name {
            $($(#[$inner])* $shown $field: $type,)*
        }

        impl ::std::default::Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

/// The settings of a plugin that has none. Any key is an error.
///
/// ```
/// use ringfence_sdk::{NoSettings, parse_settings};
///
/// assert!(parse_settings::<NoSettings>("{}").is_ok());
/// assert!(parse_settings::<NoSettings>(r#"{"width": 4}"#).is_err());
/// ```
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

/// Reads a `settings` table from JSON, as an exported plugin does. Only tests need to call it.
///
/// ```
/// use ringfence_sdk::{Failure, parse_settings};
///
/// ringfence_sdk::settings! {
///     struct Tabs { width: usize = 4 }
/// }
///
/// let refused = parse_settings::<Tabs>(r#"{"widht": 2}"#).err();
/// let reason = "unknown field `widht`, expected `width`";
/// assert_eq!(refused, Some(Failure::Settings(reason.into())));
/// ```
pub fn parse_settings<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    // Through a value, so that the message cites no position in a text that the user never saw.
    serde_json::from_str(json)
        .and_then(serde_json::from_value)
        .map_err(|error| Failure::Settings(error.to_string()))
}
