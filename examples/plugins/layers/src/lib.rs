//! An architecture rule: which folder may import which, in Python, JavaScript and TypeScript.
//!
//! ```toml
//! [checks.layers.settings.may-import]
//! "app/web" = ["app/core"]
//! "app/core" = []
//! ```

mod imports;

use std::collections::BTreeMap;

use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, File, Findings, Manifest, Text, Wants};

check::rule! {
    /// Reports an import from a folder that this file's folder may not use.
    ///
    /// Move the shared code into a folder that both may import, or list the folder in `may-import`.
    const FORBIDDEN_IMPORT = "forbidden-import";
}

ringfence_sdk::settings! {
    struct Layers {
        /// For each folder that is a layer, the other layers that it may import.
        may_import: BTreeMap<String, Vec<String>> = BTreeMap::new(),
        /// Where Python looks for absolute imports, besides the repository's root.
        python_roots: Vec<String> = vec!["src".into()],
    }
}
check::export!(Layers);

impl Check for Layers {
    type Settings = Self;

    fn new(layers: Self) -> Result<Self, Failure> {
        // A folder that is spelt another way would match nothing, and so allow everything.
        let is_odd = |folder: &&String| folder.split('/').any(|it| matches!(it, "" | "." | ".."));
        if let Some(folder) = layers.may_import.keys().find(is_odd) {
            return Err(Failure::Settings(format!(
                "write `{folder}` in the form `app/web`"
            )));
        }
        let mut allowed = layers.may_import.values().flatten();
        match allowed.find(|folder| !layers.may_import.contains_key(*folder)) {
            Some(folder) => Err(Failure::Settings(format!(
                "`{folder}` is no key of `may-import`"
            ))),
            None => Ok(layers),
        }
    }

    fn manifest(&self) -> Manifest {
        let sources = |folder| imports::EXTENSIONS.map(|it| format!("/{folder}/**/*.{it}"));
        Manifest::new("Holds imports to the project's layers.", [FORBIDDEN_IMPORT]).wanting(Wants {
            files: self.may_import.keys().flat_map(sources).collect(),
            ..Wants::default()
        })
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let Some(own) = self.layer_of(&file.path) else {
            return;
        };
        let text = Text::new(&file.content);
        for import in imports::find(&file.path, &text, &self.python_roots) {
            let used = import.paths.iter().find_map(|path| self.layer_of(path));
            if let Some(used) = used.filter(|&it| it != own && !self.may_import[own].contains(it)) {
                let message = format!("`{own}` may not import `{used}`");
                findings.error(FORBIDDEN_IMPORT, &file.path, message).place =
                    text.place(import.span);
            }
        }
    }
}

impl Layers {
    /// The innermost layer that a path is in.
    fn layer_of(&self, path: &str) -> Option<&String> {
        let holds = |folder: &&String| format!("{path}/").starts_with(&format!("{folder}/"));
        self.may_import.keys().rfind(holds)
    }
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::check::testing;
    use ringfence_sdk::parse_settings;

    use super::*;

    fn layers(json: &str) -> Result<Layers, Failure> {
        Layers::new(parse_settings(json)?)
    }

    #[test]
    fn the_innermost_layer_decides() {
        let layers = layers(r#"{"may-import": {"a": ["a/b"], "a/b": [], "ab": []}}"#).unwrap();
        let found = |path, text| testing::judge(&layers, [testing::file(path, text)]).findings;
        assert_eq!(found("a/x.py", "import a.b.c\nimport abc\n"), []);
        assert_eq!(
            found("a/b/x.py", "import a.y\n")[0].message,
            "`a/b` may not import `a`"
        );
    }

    #[test]
    fn a_misspelt_folder_is_refused() {
        assert!(layers(r#"{"may-import": {"web": ["cor"], "core": []}}"#).is_err());
        assert!(layers(r#"{"may-import": {"./web/": []}}"#).is_err());
    }
}
