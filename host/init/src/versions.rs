//! The version of Node or Python that a project states, and a step of setup that fetches it.

use std::collections::BTreeSet;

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
    /// Lock files, each with what stands before a package's demand.
    locks: &'static [(&'static str, &'static str)],
    /// A file, a text in it, and the oldest release that can then be meant.
    signs: &'static [(&'static str, &'static str, u32)],
    /// Whether a release that is newer than the tested ones is likely to serve.
    keeps_working: bool,
    /// Of its package's programs, those that later commands need on the `PATH`. A jail has room for
    /// one such release. Without any, each project can have its own.
    programs: &'static [&'static str],
}

/// What a project says of the releases that it runs on.
struct Releases {
    oldest: u32,
    /// Of those that it names.
    newest: Option<u32>,
    /// The middle one of those that it names, or the older of two. The newest may be a preview, for which few packages are built.
    likeliest: Option<u32>,
    /// Of those that it allows.
    most: Option<u32>,
    /// It has a file such as `.nvmrc`.
    is_pinned: bool,
}

pub(crate) const NODE: Runtime = Runtime {
    name: "node",
    program: "node",
    package: "nodejs",
    lead: "",
    files: &[".nvmrc", ".node-version"],
    locks: &[
        ("package-lock.json", "\"engines\": {\n        \"node\": "),
        ("pnpm-lock.yaml", "engines: {node: "),
    ],
    signs: &[
        ("package.json", "\"pnpm@11.", 22),
        ("package.json", "--experimental-strip-types", 22),
        (".nvmrc", "lts/*", 22),
        (".nvmrc", "lts/jod", 22),
        (".nvmrc", "lts/krypton", 24),
    ],
    keeps_working: true,
    programs: &["node", "npm", "npx"],
};

pub(crate) const PYTHON: Runtime = Runtime {
    name: "python",
    program: "python3",
    package: "python",
    lead: "3.",
    files: &[".python-version", "runtime.txt"],
    locks: &[],
    signs: &[],
    keeps_working: false,
    programs: &[],
};

impl Runtime {
    /// The name under which all projects share one release, if they must.
    pub(crate) fn shared_as(&self) -> Option<&'static str> {
        (!self.programs.is_empty()).then_some(self.name)
    }

    /// `demand` is the manifest's, such as `>=20`. Without micromamba, the machine's version serves.
    /// The step comes with the oldest release that it takes.
    pub(crate) fn setup(
        &self,
        files: &ProjectFiles,
        ci: &Ci,
        demand: &str,
    ) -> Option<(u32, String)> {
        let Self {
            name,
            program,
            package,
            lead,
            ..
        } = self;
        let Releases {
            oldest,
            newest,
            likeliest,
            most,
            is_pinned,
        } = self.releases(files, ci, demand)?;
        let too_new = newest
            .filter(|_| is_pinned || !self.keeps_working)
            .or(most)
            .map_or(String::new(), |it| format!(" {lead}{}", it + 1));
        let wanted = format!("{lead}{}", likeliest.unwrap_or(oldest));
        let (place, on_path) = if self.programs.is_empty() {
            let place = format!("~/{name}{wanted}");
            (place.clone(), format!("PATH={place}/bin:$PATH"))
        } else {
            let programs = self.programs.iter().map(|it| format!(" ~/{name}/bin/{it}"));
            let programs = String::from_iter(programs);
            let link = format!("mkdir -p ~/.local/bin && ln -sf{programs} ~/.local/bin && hash -r");
            (format!("~/{name}"), link)
        };
        let step = format!(
            "{{ printf '%s\\n' {lead}{oldest} \"$({program} --version | tr -dc 0-9.)\"{too_new} | sort -VC ||\n  \
            {{ micromamba create -qy -p {place} -c conda-forge {package}={wanted} &&\n    {on_path}; }} ||\n  \
            echo 'The project asks for {name} {wanted}; trying the one on the PATH.'; }}",
        );
        Some((oldest, step))
    }

    /// The version for an image: one that the project names, else `usual` or the nearest that it allows.
    pub(crate) fn for_image(
        &self,
        files: &ProjectFiles,
        ci: &Ci,
        demand: &str,
        usual: u32,
    ) -> String {
        let release = self.releases(files, ci, demand).map_or(usual, |it| {
            (it.likeliest).unwrap_or(usual.min(it.most.unwrap_or(usual)).max(it.oldest))
        });
        format!("{}{release}", self.lead)
    }

    fn releases(&self, files: &ProjectFiles, ci: &Ci, demand: &str) -> Option<Releases> {
        let own = files.upwards().find_map(|it| self.in_files(&it));
        let tested = ci.versions(&format!("{}-version", self.name));
        let mut tested = Vec::from_iter(tested.iter().filter_map(|it| self.release(it)));
        if tested.is_empty() {
            tested.extend(files.upwards().find_map(|it| self.deployed(&it)));
        }
        let (least, most) = self.allowed(demand);
        // npm only warns of a dependency's demand, so a pinned release counts for more.
        let for_dependencies = self
            .least_for_dependencies(files)
            .filter(|it| own.is_none() && most.is_none_or(|most| *it <= most));
        let least = least.max(for_dependencies);
        let is_allowed = |it: &u32| Some(*it) >= least && most.is_none_or(|most| *it <= most);
        let stated = BTreeSet::from_iter(
            own.map_or(tested, |it| vec![it])
                .into_iter()
                .filter(is_allowed),
        );
        Some(Releases {
            oldest: stated.first().copied().or(least).or(most)?,
            newest: stated.last().copied(),
            likeliest: stated.iter().rev().nth(stated.len() / 2).copied(),
            most,
            is_pinned: own.is_some(),
        })
    }

    /// The oldest release that all packages of a lock file run on, and the package manager too.
    /// It is an even one, since only those are kept up.
    fn least_for_dependencies(&self, files: &ProjectFiles) -> Option<u32> {
        let of_lock = |&(path, lead): &(&str, &str)| {
            let text = files.text(path).ok()?;
            let demands = text
                .split(lead)
                .skip(1)
                .filter_map(|it| it.split([',', '}', '\n']).next());
            demands
                .filter_map(|it| self.allowed(it.trim_matches(['"', '\''])).0)
                .max()
        };
        let signs = self
            .signs
            .iter()
            .filter(|(path, sign, _)| files.mentions(path, &[sign]));
        self.locks
            .iter()
            .filter_map(of_lock)
            .map(|it| it.next_multiple_of(2))
            .chain(signs.map(|it| it.2))
            .max()
    }

    /// The oldest and the newest release that a demand such as `>=3.10,<3.13` or `^20 || ^22` allows.
    fn allowed(&self, demand: &str) -> (Option<u32>, Option<u32>) {
        let ranges = Vec::from_iter(demand.split("||").map(|it| self.range(it)));
        let least = ranges.iter().map(|it| it.0).min().flatten();
        let most = ranges.iter().map(|it| it.1).collect::<Option<Vec<_>>>();
        (least, most.and_then(|it| it.into_iter().max()))
    }

    fn range(&self, demand: &str) -> (Option<u32>, Option<u32>) {
        let demand = demand.replace(" - ", " <=").replace("= ", "=");
        let demand = demand.replace("< ", "<").replace("> ", ">");
        let (mut least, mut most) = (None, None);
        for clause in demand.split([',', ' ']) {
            let Some(release) = self.release(clause) else {
                continue;
            };
            let version = clause.trim_start_matches(|it: char| !it.is_ascii_digit());
            let numbers = version.strip_prefix(self.lead).unwrap_or(version);
            let mut later = numbers.split('.').skip(1);
            match clause.trim_end_matches(version) {
                "!=" => {}
                "<" if later.all(|it| it == "0") => most = Some(release - 1),
                "<" | "<=" => most = Some(release),
                ">" | ">=" => least = Some(release),
                // These hold only the first number, which for Python is the 3.
                "^" if !self.lead.is_empty() => least = Some(release),
                "~=" if later.next().is_none() => least = Some(release),
                _ => (least, most) = (Some(release), Some(release)),
            }
        }
        (least, most)
    }

    /// The release of its image, or of its `Pipfile`.
    fn deployed(&self, files: &ProjectFiles) -> Option<u32> {
        let leads = [("Dockerfile", "FROM {}:"), ("Pipfile", "{}_version")];
        leads.into_iter().find_map(|(path, lead)| {
            let text = files.text(path).ok()?;
            self.release(
                text.split_once(&lead.replace("{}", self.name))?
                    .1
                    .lines()
                    .next()?,
            )
        })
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

#[cfg(test)]
mod tests {
    use super::{NODE, PYTHON};

    #[test]
    fn a_demand_may_have_an_upper_bound() {
        let cases = [
            (PYTHON, "~3.11", Some(11), Some(11)),
            (PYTHON, "==3.12.*", Some(12), Some(12)),
            (PYTHON, "~=3.12.0", Some(12), Some(12)),
            (PYTHON, "~=3.12", Some(12), None),
            (PYTHON, "^3.9", Some(9), None),
            (PYTHON, "< 3.13, >= 3.10, !=3.11.1", Some(10), Some(12)),
            (PYTHON, ">=3.10,<4.0", Some(10), None),
            (PYTHON, "<3.12.4", None, Some(12)),
            (NODE, "^20.19 || 22.x", Some(20), Some(22)),
            (NODE, "^20 || >=22", Some(20), None),
            (NODE, ">=18 <21.0.0", Some(18), Some(20)),
            (NODE, "18 - 22", Some(18), Some(22)),
            (NODE, "*", None, None),
            (PYTHON, "#1é\n3.12", Some(12), Some(12)),
        ];
        for (runtime, demand, least, most) in cases {
            assert_eq!(runtime.allowed(demand), (least, most), "{demand}");
        }
    }
}
