//! A Playwright suite, in Chromium alone and with a screenshot of each test.

use super::testing::runs_script;
use super::{ENDINGS, Member, preparation};
use crate::ci::Found;
use crate::command::{Command, REPORT, Role};
use crate::project_files::{join, way};
use crate::projects::Survey;
use crate::services;

/// No option sets these, so a second configuration wraps the project's. As a hidden file, no compiler takes it for source.
const WRAPPER: &str = ".ringfence.config.ts";
const SETTINGS: &str = r#"const isChromium = ({ use }) => (use?.browserName ?? use?.defaultBrowserType ?? "chromium") === "chromium";
const launchOptions = { executablePath: process.env.CHROMIUM || undefined, ...config.use?.launchOptions };
const webServer = config.webServer && [config.webServer].flat().map((it) => ({ ...it, timeout: Math.max(it.timeout ?? 0, 180000) }));
export default { ...config, webServer, use: { ...config.use, screenshot: "on", video: "off", launchOptions }, projects: config.projects?.filter(isChromium) };"#;

/// How the names of packages start whose application does not work without their maker's servers.
const HOSTED: [&str; 8] = [
    "@auth0/",
    "@clerk/",
    "@kinde-oss/",
    "@neondatabase/",
    "@supabase/",
    "@workos-inc/",
    "convex\"",
    "firebase\"",
];

pub(super) fn command(survey: &mut Survey, member: &Member) -> Option<Command> {
    let (package, bin) = (member.package, member.bin());
    let config = package
        .files
        .first_named(&["playwright.config."])
        .filter(|_| member.has("@playwright/test"))?;
    let text = package.files.text(config).ok()?;
    let lines = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    let text = String::from_iter(lines);
    let test = survey.ci.find(package.dir(), |it| {
        it.line.contains("playwright test") || runs_script(it, "test:e2e") || runs_script(it, "e2e")
    });
    let builds = needs_a_build(member, &text, test);
    if let Some(lack) = what_it_lacks(member, &text, test, builds) {
        let path = join(package.dir(), config);
        (survey.notes).push(format!(
            "the tests of {path} are left out, since they need {lack}"
        ));
        return None;
    }
    install(survey, member);
    let services = services::for_tests(&package.files, test, &member.workspace.manifests());
    let folders = survey.folders_with(&["package.json"]);
    let folders = Vec::from_iter(folders.iter().map(|it| it.dir.as_str()));
    let mut steps = preparation::steps(member, test, &services, &folders);
    steps.extend(builds.then(|| format!("{} run build", member.workspace.manager())));
    steps.push(format!("trap 'rm -f {WRAPPER}' EXIT"));
    steps.push(format!(
        "cat >{WRAPPER} <<'END' &&\nimport config from {:?};\n{SETTINGS}\nEND\n\
        CHROMIUM=$(readlink ~/chromium) PLAYWRIGHT_JUNIT_OUTPUT_NAME={REPORT} \\\n\
        {bin}playwright test --config {WRAPPER} --reporter=line,junit --output=$RINGFENCE_OUT/browser",
        format!("./{config}")
    ));
    let mut command = Command {
        role: Role::Browser,
        about: "Pages, tested by Playwright".into(),
        ..member.command_for_all(steps)
    };
    command.run_as(test, services);
    Some(command)
}

/// Whether the server that this configuration starts shows a build, which it does not make itself.
fn needs_a_build(member: &Member, config: &str, test: Option<Found>) -> bool {
    let server = server_of(config);
    let is_built_first =
        test.is_some_and(|it| it.before.iter().any(|step| runs_script(step, "build")));
    // Where it may start either, it starts the one for development unless it is told otherwise.
    let is_told = test.is_some_and(|it| it.variables().keys().any(|name| server.contains(name)));
    let starts_next = member.package.needs("next") && server.contains("start");
    let serves_a_build = (is_built_first || server.contains("preview") || starts_next)
        && (is_told || !server.contains("dev"));
    serves_a_build && !server.contains("build") && member.package.script("build").is_some()
}

fn server_of(config: &str) -> &str {
    let command = config.split("command:").nth(1);
    command
        .and_then(|it| it.split(',').next())
        .unwrap_or_default()
}

/// What the suite needs and a jail does not have.
fn what_it_lacks(
    member: &Member,
    config: &str,
    test: Option<Found>,
    builds: bool,
) -> Option<String> {
    let files = &member.package.files;
    let has_source_with = |text: &str| {
        let mut sources = files
            .paths()
            .filter(|path| ENDINGS.iter().any(|it| path.ends_with(it)));
        sources.any(|path| files.mentions(path, &[text]))
    };
    let manifests = member.workspace.manifests();
    // A workflow that runs it with no secret shows that it does without them.
    let hosted = HOSTED
        .iter()
        .find(|it| test.is_none() && manifests.contains(&format!("\"{it}")));
    let builds =
        builds || server_of(config).contains("build") && !server_of(config).contains("dev");
    if let Some(name) = test.and_then(|it| it.secret()) {
        Some(format!(
            "the secret {name}, and a jail reaches no hosted service"
        ))
    } else if let Some(name) = hosted {
        let name = name.trim_matches(['@', '/', '"']);
        Some(format!("{name}, and a jail reaches no hosted service"))
    } else if config.contains("baseURL") && !config.contains("webServer")
        || test.is_some_and(|it| it.job.uses_compose())
    {
        Some("servers that it does not start; put those under [services]".into())
    } else if member.has("electron") && has_source_with("_electron") {
        Some("Electron and a display".into())
    } else if builds && member.has("next") && has_source_with("next/font/google") {
        Some("a build that downloads Google's fonts, and a jail has no network".into())
    } else {
        None
    }
}

/// The machine's Chromium goes where Playwright says that it misses its own, so that Vitest finds it too.
/// Without one, Playwright's is downloaded, which may fail or never end.
pub(super) fn install(survey: &mut Survey, member: &Member) {
    // Where only Vitest's provider needs Playwright, pnpm keeps it in the last of these.
    let up = way(member.package.dir(), member.workspace.root().dir());
    let path =
        format!("node_modules/.bin:{up}node_modules/.bin:{up}node_modules/.pnpm/node_modules/.bin");
    let script = format!(
        r#"(PATH={path}:$PATH
if own=$(command -v chromium || command -v google-chrome) && "$own" --version; then
  ln -sf "$own" ~/chromium
  for channel in '' --channel=chromium; do
    place=$(playwright screenshot $channel about:blank /tmp/blank.png 2>&1 | sed -n 's/.*Executable doesn.t exist at //p')
    test -z "$place" || {{ mkdir -p "${{place%/*}}" && ln -sf "$own" "$place"; }}
  done
else timeout 3m playwright install chromium || echo 'Install Chromium for the browser tests.'; fi)"#
    );
    survey.install(member.package.dir(), &script);
}
