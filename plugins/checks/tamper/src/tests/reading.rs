//! The reader must keep its place in odd code, and survive any input.

use ringfence_sdk::check::testing::{self, changed};

use super::all_get;
use crate::Tamper;

#[test]
fn odd_syntax_does_not_hide_what_follows() {
    all_get(
        "error test-detection",
        &[
            (
                "py",
                "\u{feff}import sys\r\nx = f\"{y:'^9} {z:#x}\" + r'\\'' + '''\"'''\r\nx = 'pytest' in \\\r\n  sys.modules\r\n",
            ),
            (
                "jsx",
                "const a = <p>it's</p>\nconst b = /[/'`]/, c = 1 / 2\nf(process.env.JEST_WORKER_ID)",
            ),
            (
                "js",
                "const a = `x${`y${{ k: 1 }.k}`}'`; f(process.env.JEST_WORKER_ID)",
            ),
            (
                "rs",
                "/* a /* b */ \" */ fn f<'a>(c: &'a u8) { g('\"', r#\"\"\\\"#, cfg!(test)) }",
            ),
            ("go", "package a\nvar s = `\\`\nvar on = testing.Testing()"),
        ],
    );
}

#[test]
fn any_jumble_of_tokens_is_judged() {
    let pieces = "( ) [ ] { } \" ' ` ${ f\" r#\" \\ \n \n\t # // /* */ / . , ; : :: = => == ! @ é 1 x def fn func \
                  lambda function return import from use as if for in try catch test it cfg not __eq__ eq equals \
                  assert require getattr setattr sys.modules 'pytest' #[test] #[cfg(test)] t.Fatal only typeof";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut jumble = || -> String {
        let length = random.usize(..30);
        (0..length)
            .flat_map(|_| {
                [
                    pieces[random.usize(..pieces.len())],
                    ["", " "][random.usize(..2)],
                ]
            })
            .collect()
    };
    for _ in 0..1_000 {
        for path in [
            "a.py",
            "a.js",
            "a.rs",
            "a.go",
            "a.java",
            "test_a.py",
            "a.test.js",
            "a_test.go",
        ] {
            let file = changed(path, jumble(), jumble());
            assert_eq!(testing::judge(&Tamper, [file]).unjudged, []);
        }
    }
}
