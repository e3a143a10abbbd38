//! The version of Node or Python that a project states, and a step of setup that fetches it.

use crate::ci::Ci;
use crate::project_files::ProjectFiles;

/// A language whose releases a project may not run on alike.
pub(crate) struct Runtime {
    /// As in `.python-version`, and in a workflow's `python-version`.
    name: &'static str,
    program: &'static str,
    /// Its name on conda-forge.
    package: &'static str,
    /// What stands before the number that tells releases apart.
    lead: &'static str,
    /// Files that hold nothing but a version.
    files: &'static [&'static str],
    /// Whether a release that is newer than the tested ones is likely to serve.
    keeps_working: bool,
    /// Of its package's programs, those that go on the `PATH`.
    programs: &'static str,
}

pub(crate) const NODE: Runtime = Runtime {
    name: "node",
    program: "node",
    package: "nodejs",
    lead: "",
    files: &[".nvmrc", ".node-version"],
    keeps_working: true,
    programs: "node npm npx",
};

pub(crate) const PYTHON: Runtime = Runtime {
    name: "python",
    program: "python3",
    package: "python",
    lead: "3.",
    files: &[".python-version", "runtime.txt"],
    keeps_working: false,
    programs: "python*",
};

impl Runtime {
    /// What any step of [`setup`](Self::setup) holds. A jail has room for one version.
    pub(crate) fn sign(&self) -> String {
        format!("-p ~/{} ", self.name)
    }

    /// `demand` is the manifest's, such as `>=20`. Without micromamba, the machine's version serves.
    pub(crate) fn setup(&self, files: &ProjectFiles, ci: &Ci, demand: &str) -> Option<String> {
        let Self {
            name,
            program,
            package,
            lead,
            ..
        } = self;
        let own = files.upwards().find_map(|it| self.in_files(&it));
        let tested = ci.versions(&format!("{name}-version"));
        let tested = Vec::from_iter(tested.iter().filter_map(|it| self.release(it)));
        let least = self.release(demand).filter(|_| !demand.starts_with('<'));
        let stated = Vec::from_iter(
            own.map_or(tested, |it| vec![it])
                .into_iter()
                .filter(|it| Some(*it) >= least),
        );
        let oldest = stated.iter().min().copied().or(least)?;
        let newest = stated.iter().max();
        let too_new = newest
            .filter(|_| own.is_some() || !self.keeps_working)
            .map_or(String::new(), |it| format!(" {lead}{}", it + 1));
        let wanted = format!("{lead}{}", newest.unwrap_or(&oldest));
        let programs = self
            .programs
            .split(' ')
            .map(|it| format!("~/{name}/bin/{it}"));
        Some(format!(
            "(printf '%s\\n' {lead}{oldest} \"$({program} --version | tr -dc 0-9.)\"{too_new} | sort -VC ||\n  \
            {{ micromamba create -qy {}-c conda-forge {package}={wanted} &&\n    \
            mkdir -p ~/.local/bin && ln -sf {} ~/.local/bin; }} ||\n  \
            echo 'The project asks for {name} {wanted}; trying the one on the PATH.')",
            self.sign(),
            Vec::from_iter(programs).join(" "),
        ))
    }

    fn in_files(&self, files: &ProjectFiles) -> Option<u32> {
        let text = |path: &&str| files.text(path).unwrap_or_default();
        let alone = self.files.iter().find_map(|it| self.release(&text(it)));
        alone.or_else(|| {
            let lists = [".tool-versions", "mise.toml", ".mise.toml"].map(|it| text(&it));
            let mut lines = lists.iter().flat_map(|it| it.lines());
            lines.find_map(|line| {
                let (tool, version) = line.split_once([' ', '='])?;
                self.release(version)
                    .filter(|_| [self.name, self.package].contains(&tool))
            })
        })
    }

    /// 22 for Node's `v22.1`, and 12 for Python's `>=3.12`.
    fn release(&self, text: &str) -> Option<u32> {
        let line = text
            .lines()
            .find(|it| !it.trim().is_empty() && !it.starts_with('#'))?;
        let version = line.trim_start_matches(|it: char| !it.is_ascii_digit());
        let mut numbers = version
            .strip_prefix(self.lead)?
            .split(|it: char| !it.is_ascii_digit());
        numbers
            .next()?
            .parse()
            .ok()
            .filter(|it| (4..100).contains(it))
    }
}
