use std::sync::LazyLock;

use bstr::{BStr, ByteSlice};
use globset::{GlobBuilder, GlobSet};

const PATTERNS: &str = "
    Cargo.{toml,lock} rust-toolchain{.toml,} .cargo/config.toml
    pyproject.toml setup.{py,cfg} Pipfile{.lock,} {uv,poetry,pdm,pixi}.lock pylock*.toml .python-version
    *{requirements,constraints}*.{txt,in} requirements/*.{txt,in} environment.{yml,yaml}
    package.json {package-lock,npm-shrinkwrap}.json {yarn,bun,deno}.lock bun.lockb pnpm-{lock,workspace}.yaml
    .npmrc .yarnrc{.yml,} .nvmrc
    go.{mod,sum,work} go.work.sum
    pom.xml {build,settings}.gradle{.kts,} gradle.lockfile libs.versions.toml {maven,gradle}-wrapper.properties
    *.{cs,fs}proj Directory.Packages.props packages.lock.json
    Gemfile{.lock,} *.gemspec composer.{json,lock} mix.{exs,lock} .tool-versions {.,}mise.toml .node-version";

static FILES: LazyLock<GlobSet> = LazyLock::new(|| {
    let glob = |name| {
        GlobBuilder::new(&format!("**/{name}"))
            .literal_separator(true)
            .empty_alternates(true)
            .build()
    };
    let globs = PATTERNS
        .split_whitespace()
        .map(|name| glob(name).expect("the patterns are valid"));
    GlobSet::new(globs).expect("the patterns are valid")
});

/// Whether a path is a manifest or lock file of a common package manager.
pub fn names_dependencies(path: &BStr) -> bool {
    FILES.is_match(&*path.to_path_lossy())
}
