//! What `init` reads of a project. Whatever it proposes must be a valid configuration.

#![no_main]

use std::fs;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((name, _, content)) = ringfence_fuzz::parts(data) else {
        return;
    };
    let project = tempfile::tempdir().expect("there is room");
    if !name.contains('/')
        && fs::write(project.path().join(name), content).is_ok()
        && let Ok(proposal) = ringfence_init::propose(project.path())
    {
        let text = proposal.text();
        ringfence_config::Config::parse("a.toml", text.as_bytes()).expect(&text);
    }
});
