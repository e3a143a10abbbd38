//! A check that has the features that its settings name, and reports what they show it.

use ringfence_sdk::Failure;
use ringfence_sdk::check::{
    self, Check, Feature, File, Findings, Manifest, Report, Wants, context,
};

check::rule! {
    /// Says what the check was told.
    const SAW = "saw";
    /// Reports the text that the settings refuse.
    const REFUSED = "refused";
}

ringfence_sdk::settings! {
    struct Curious {
        features: Vec<String> = Vec::new(),
        files: Vec<String> = vec!["*".into()],
        reports: Vec<String> = Vec::new(),
        /// Which of `paths`, `results` and `plan` it asks about.
        asks: Vec<String> = Vec::new(),
        refuses: String = String::new(),
        /// How a secret starts. It runs on to the next space.
        secret: String = String::new(),
        /// It repeats each file's text.
        quotes: bool = false,
    }
}
check::export!(Curious);

impl Check for Curious {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        Manifest::new("Says what it sees.", [SAW, REFUSED]).wanting(Wants {
            files: self.files.clone(),
            reports: self.reports.clone(),
            ..Wants::default()
        })
    }

    fn features(&self) -> Vec<Feature> {
        let feature = |name: &String| match &**name {
            "test-results" => Feature::TestResults,
            "protected-files" => Feature::ProtectedFiles,
            "plans" => Feature::Plans,
            "secrets" => Feature::Secrets,
            "guards-tests" => Feature::GuardsTests,
            // By another name, so that a test can rewrite the real one in the component.
            "linter" => Feature::JudgesFailures,
            _ => Feature::Context,
        };
        self.features.iter().map(feature).collect()
    }

    fn batch(&self, files: &[File], reports: &[Report], findings: &mut Findings) {
        for file in files {
            self.file(file, findings);
        }
        for it in reports {
            let text = String::from_utf8_lossy(&it.content);
            findings.warning(
                SAW,
                "",
                format!("{} on-base={} {text}", it.kind, it.on_base),
            );
        }
        if self.asks("results") {
            for it in context::test_results() {
                let message = format!("{} on-base={} {:?}", it.id, it.on_base, it.outcome);
                findings.warning(SAW, "", message);
            }
        }
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let path = &file.path;
        if self.asks("paths") {
            let message = format!(
                "{path} protected={} test={} may-change={}",
                context::is_protected(path),
                context::is_test(path),
                context::may_change(path)
            );
            findings.warning(SAW, path, message);
        }
        if let Some(plan) = self.asks("plan").then(context::plan).flatten() {
            let proofs = &plan.milestones[0].criteria[0].proves;
            findings.warning(SAW, path, format!("{proofs:?} current={:?}", plan.current));
        }
        if self.quotes {
            findings.warning(SAW, path, String::from_utf8_lossy(&file.content));
        }
        for span in file.find(&self.refuses) {
            findings.error(REFUSED, path, "this is refused").span(span);
        }
        for span in file.find(&self.secret) {
            let word = file.content[span.start..].iter();
            let end = span.start + word.take_while(|it| it.is_ascii_alphanumeric()).count();
            findings
                .warning(SAW, path, "this is a secret")
                .span(span.start..end)
                .conceal();
        }
    }
}

impl Curious {
    fn asks(&self, about: &str) -> bool {
        self.asks.iter().any(|it| it == about)
    }
}
