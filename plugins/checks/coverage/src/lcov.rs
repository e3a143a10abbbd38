//! Reads LCOV's tracefiles.

use ringfence_changes::Written;

use crate::lines::Lines;

pub(crate) fn read(text: &str) -> Result<Written<Lines>, String> {
    let mut written = Written::default();
    let mut open: Option<(String, Lines)> = None;
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let malformed = || format!("line {number} is malformed or cut off");
        match (line.split_once(':').unwrap_or((line, "")), &mut open) {
            (("SF", path), None) => open = Some((path.into(), Lines::default())),
            (("DA", fields), Some((_, lines))) => {
                let (line, ran) = hits(fields).ok_or_else(malformed)?;
                lines.record(line, ran);
            }
            (("end_of_record", _), Some(_)) => written.files.extend(open.take()),
            (("SF" | "DA" | "end_of_record", _), _) => return Err(malformed()),
            // Test names, functions, branches and sums.
            _ if line.is_empty() || line.starts_with('#') || line.contains(':') => {}
            _ => return Err(malformed()),
        }
    }
    match open {
        Some((path, _)) => Err(format!("it is cut off in the record of {path}")),
        None => Ok(written),
    }
}

/// `LINE,COUNT` and perhaps a checksum. Tools write large counts as `1e+21`.
fn hits(fields: &str) -> Option<(usize, bool)> {
    let mut fields = fields.split(',');
    Some((
        fields.next()?.parse().ok()?,
        fields.next()?.parse::<f64>().ok()? > 0.0,
    ))
}
