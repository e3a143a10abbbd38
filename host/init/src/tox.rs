//! Turns the usual environment of `tox.ini` into the script that does the same.

use shell_words::quote;

/// Lines that hold for only some environments, or take values from elsewhere, are left out.
pub(crate) fn script(ini: &str) -> String {
    let lines = ini
        .lines()
        .skip_while(|it| it.trim() != "[testenv]")
        .skip(1);
    let lines = lines.take_while(|it| !it.starts_with('['));
    let (mut key, mut first, mut commands) = ("", Vec::new(), Vec::new());
    for line in lines {
        let mut value = line;
        if !line.starts_with([' ', '\t'])
            && let Some(pair) = line.split_once('=')
        {
            (key, value) = (pair.0.trim(), pair.1);
        }
        let value = filled_in(value.trim());
        let is_conditional = value.split(' ').next().is_some_and(|it| it.ends_with(':'));
        if value.is_empty() || value.starts_with('#') || value.contains('{') || is_conditional {
            continue;
        }
        match (
            &*key.to_lowercase(),
            value.strip_prefix("-r"),
            value.split_once('='),
        ) {
            ("deps", Some(file), _) => first.push(format!("pip install -r {}", file.trim())),
            ("deps", ..) => first.push(format!("pip install {}", quote(&value))),
            ("extras", ..) => first.push(format!("pip install .[{}]", value.replace(' ', ""))),
            ("setenv" | "set_env", _, Some((name, value))) => {
                first.push(format!("export {}={}", name.trim(), quote(value.trim())));
            }
            ("commands", ..) => commands.push(value),
            _ => {}
        }
    }
    [first, commands].concat().join("\n")
}

fn filled_in(value: &str) -> String {
    let value = value
        .replace("{toxinidir}/", "")
        .replace("{envpython}", "python");
    let given = value.split_once("{posargs").and_then(|(before, rest)| {
        let (default, after) = rest.split_once('}')?;
        Some([before, default.trim_start_matches(':'), after].concat())
    });
    given.unwrap_or(value)
}
