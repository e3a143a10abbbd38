//! The short way to a check that judges text files one at a time.

use std::ops::Range;

use super::File;

/// Makes a [`settings!`](crate::settings) type a check of text files, and this component's export.
///
/// It takes the type, a sentence on what the check is for, its rules and the function that judges
/// one file. Any fields of [`Wants`](super::Wants) may follow, and then [features](super::Feature),
/// as in `; features: [Feature::Context]`.
///
/// ```
/// use ringfence_sdk::check::{self, Check, File, Findings};
///
/// check::rule! {
///     /// Reports a call that stops in the debugger.
///     const BREAKPOINT = "breakpoint";
/// }
///
/// ringfence_sdk::settings! {
///     struct Debugger {}
/// }
///
/// check::per_file!(Debugger, "Finds breakpoints.", [BREAKPOINT], judge, files: vec!["*.py".into()]);
///
/// fn judge(_: &Debugger, file: &File, findings: &mut Findings) {
///     for span in file.find("breakpoint()") {
///         findings.error(BREAKPOINT, &file.path, "this stops the program").span(span);
///     }
/// }
///
/// assert_eq!(Debugger {}.manifest().wants.files, ["*.py"]);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __per_file {
    ($check:ty, $about:expr, $rules:expr, $judge:path $(, $field:ident: $want:expr)* $(,)? $(; features: $features:expr)?) => {
        impl $crate::check::Check for $check {
            type Settings = Self;

            fn new(settings: Self) -> ::std::result::Result<Self, $crate::Failure> {
                ::std::result::Result::Ok(settings)
            }

            fn manifest(&self) -> $crate::check::Manifest {
                let mut manifest = $crate::check::Manifest::new($about, $rules);
                manifest.wants.text_only = true;
                $(manifest.wants.$field = $want;)*
                manifest
            }

            $(fn features(&self) -> ::std::vec::Vec<$crate::check::Feature> {
                $features.into()
            })?

            fn file(&self, file: &$crate::check::File, findings: &mut $crate::check::Findings) {
                $judge(self, file, findings)
            }
        }

        $crate::check::export!($check);
    };
}

impl File {
    /// Each range of the content that is this text. An empty text is nowhere.
    ///
    /// ```
    /// # use ringfence_sdk::check::testing;
    /// let file = testing::file("a.txt", "to be or not to be");
    /// assert_eq!(Vec::from_iter(file.find("be")), [3..5, 16..18]);
    /// assert_eq!(file.find("").count(), 0);
    /// ```
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let starts = memchr::memmem::find_iter(&self.content, text);
        let starts = starts.take_while(move |_| !text.is_empty());
        starts.map(move |start| start..start + text.len())
    }
}
