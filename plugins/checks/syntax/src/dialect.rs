//! What a file's path says about how to read it.

use Format::{Json, JsonLines, JsonWithComments, Toml, Xml, Yaml};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    JsonWithComments,
    JsonLines,
    Yaml,
    Toml,
    Xml,
}

// Lists are words in one string, which costs an instance nothing to start.
const EXTENSIONS: [(Format, &str); 6] = [
    (
        Json,
        "json geojson topojson ipynb webmanifest har avsc sarif",
    ),
    (JsonWithComments, "jsonc code-workspace code-snippets"),
    (JsonLines, "jsonl ndjson"),
    (Yaml, "yaml yml cff"),
    (Toml, "toml"),
    (
        Xml,
        "xml xsd xsl xslt svg xhtml wsdl kml gpx rss atom xlf xliff xaml resx nuspec \
         csproj fsproj vbproj vcxproj storyboard xib",
    ),
];

const NAMES: [(Format, &str); 3] = [
    (Json, "composer.lock flake.lock Pipfile.lock"),
    (Yaml, ".clang-format .clang-tidy .yamllint"),
    (Toml, "Cargo.lock Pipfile pdm.lock poetry.lock uv.lock"),
];

/// A `.json` file allows comments if one of these is a word of its name, as in `tsconfig.app.json`.
const COMMENTED_WORDS: &str = "tsconfig jsconfig devcontainer eslintrc babelrc swcrc jshintrc \
    jscsrc oxlintrc oxfmtrc mocharc tslint typedoc tsdoc cspell markdownlint dprint renovate \
    renovaterc appsettings launchsettings pyrightconfig tmlanguage";

/// The same, for whole names.
const COMMENTED_NAMES: &str = "api-extractor.json api-documenter.json babel.config.json \
    biome.json deno.json global.json language-configuration.json nx.json project.json \
    angular.json rush.json turbo.json wrangler.json omnisharp.json local.settings.json \
    azuredeploy.json coc-settings.json .ember-cli.json";

/// The same, for every `.json` file below a folder of this name.
const COMMENTED_FOLDERS: &str =
    ".vscode .devcontainer .zed .theia .cursor .vs tsconfig tsconfigs rush";

/// A file may be a template if one of these is a word of a folder's name or of its own.
const TEMPLATE_WORDS: &str = "template templates tmpl tpl j2 jinja jinja2 layouts includes \
    cookiecutter helmfile";

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn has_word(text: &str, words: &str) -> bool {
    text.split(['/', '.', '-', '_']).any(|it| lists(words, it))
}

/// The files to ask the host for.
pub(crate) fn patterns() -> Vec<String> {
    let extensions = EXTENSIONS.iter().flat_map(|(_, list)| list.split(' '));
    let names = NAMES.iter().flat_map(|(_, list)| list.split(' '));
    let capitalised =
        |it: &str, letters| format!("*.{}{}", it[..letters].to_ascii_uppercase(), &it[letters..]);
    extensions
        .flat_map(|it| [0, 1, it.len()].map(|letters| capitalised(it, letters)))
        .chain(names.map(String::from))
        .collect()
}

impl Format {
    pub(crate) fn of(path: &str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let extension = name.rsplit_once('.').map_or("", |(_, it)| it);
        let by_extension = EXTENSIONS.iter().find(|(_, list)| lists(list, extension));
        let by_name = || NAMES.iter().find(|(_, list)| lists(list, name));
        match by_extension.or_else(by_name)?.0 {
            Json if allows_comments(path, name) => Some(JsonWithComments),
            format => Some(format),
        }
    }
}

fn allows_comments(path: &str, name: &str) -> bool {
    name.starts_with("tsconfig")
        || has_word(name, COMMENTED_WORDS)
        || lists(COMMENTED_NAMES, name)
        || path.split('/').any(|it| lists(COMMENTED_FOLDERS, it))
}

/// Whether the file only takes its format once something has rendered it.
pub(crate) fn is_template(path: &str, text: &str) -> bool {
    let is_conda_recipe = path.rsplit('/').next() == Some("meta.yaml");
    let is_jekyll_page = text.starts_with("---") && Format::of(path) != Some(Yaml);
    let placed = has_word(path, TEMPLATE_WORDS) || path.contains("{{");
    (placed || is_conda_recipe || is_jekyll_page) && has_template_tags(text)
}

fn has_template_tags(text: &str) -> bool {
    // `${{ }}` is an expression that CI services read after they have parsed the file.
    let is_tag = |(at, _)| !text[..at].ends_with('$');
    text.match_indices("{{").any(is_tag) || text.contains("{%") || text.contains("<%")
}

/// Whether this is what Git LFS or git-crypt stores in a file's place.
pub(crate) fn is_stand_in(content: &[u8]) -> bool {
    content.starts_with(b"version https://git-lfs.github.com/spec/v1")
        || content.starts_with(b"\0GITCRYPT\0")
}
