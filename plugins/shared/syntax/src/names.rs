//! Follows imports and aliases, so that every spelling of `sys.modules` has one name.

use std::collections::BTreeMap;

use super::{Code, Kind, Language, Tokens};

/// Calls whose result is the module that their argument names.
const IMPORTERS: [&str; 7] = [
    "require",
    "import",
    "__import__",
    "importlib.import_module",
    "module.require",
    "module.createRequire",
    "process.getBuiltinModule",
];
/// JavaScript's names that need no import, and are worth following.
const GLOBALS: [&str; 7] = [
    "process",
    "globalThis",
    "require",
    "Object",
    "Reflect",
    "expect",
    "import.meta",
];
const MAX_NESTING: usize = 8;
const MAX_PATH: usize = 200;

/// A name and the members taken from it, such as `os.environ["HOME"].strip()`.
#[derive(Clone)]
pub struct Reference {
    /// All of it, with any calls.
    pub tokens: Tokens,
    /// Joined by dots, without calls: `os.environ.HOME.strip`. A computed member is `*`.
    pub path: String,
    /// It starts at an imported module, not at a local or global name.
    pub imported: bool,
    /// It goes through a call, so it may be a new object.
    pub called: bool,
}

impl Reference {
    /// Whether it is this path, or something below it.
    pub fn is_under(&self, path: &str) -> bool {
        is_below(&self.path, path)
    }

    fn add(&mut self, member: &str) {
        if matches!(&*self.path, "global" | "window") {
            self.path = "globalThis".into();
        }
        if self.path == "globalThis" && GLOBALS.contains(&member) {
            self.path = member.into();
        } else if !matches!(member, "__dict__" | "default") {
            self.path = joined(&self.path, member);
        }
    }
}

/// Whether a path with dots is this owner, or a member of it at any depth.
pub fn is_below(path: &str, owner: &str) -> bool {
    let rest = path.strip_prefix(owner);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The references in the code, and the modules that it imports.
pub(super) fn resolve(code: &Code) -> (Vec<Reference>, Vec<(usize, String)>) {
    let mut names = Names {
        code,
        aliases: BTreeMap::new(),
        locals: BTreeMap::new(),
        in_function: false,
        imports: Vec::new(),
    };
    let mut references = Vec::new();
    // Twice, because a function may use an alias that is made below it.
    for _ in 0..2 {
        references.clear();
        names.imports.clear();
        names.locals.clear();
        let (mut at, mut bodies) = (0, code.outer_bodies().into_iter().peekable());
        while at < code.tokens.len() {
            if bodies.next_if(|body| body.end <= at).is_some() {
                names.locals.clear();
            }
            names.in_function = bodies.peek().is_some_and(|body| body.contains(&at));
            let next = names.import(at);
            if next.is_none() && code.is_root(at) {
                let reference = names.reference(at, 0);
                names.bind(&reference);
                references.push(reference);
            }
            at = next.unwrap_or(0).max(at + 1);
        }
    }
    (references, names.imports)
}

struct Names<'a> {
    code: &'a Code<'a>,
    /// For each name, its path and whether that is an import's.
    aliases: BTreeMap<&'a str, (String, bool)>,
    /// The same, for the variables of the function that is being read.
    locals: BTreeMap<&'a str, (String, bool)>,
    in_function: bool,
    imports: Vec<(usize, String)>,
}

impl<'a> Names<'a> {
    /// Reads the import statement that starts here, if one does, and returns its end.
    fn import(&mut self, at: usize) -> Option<usize> {
        let code = self.code;
        if !matches!(code.word(at), "import" | "from" | "use") || !code.is_root(at) {
            return None;
        }
        let end = code.statement_at(at).end;
        match (code.language, code.word(at)) {
            (Language::Python | Language::Java, "import") => {
                let start = at + 1 + usize::from(code.word(at + 1) == "static");
                self.import_list("", start..end);
            }
            (Language::Python, "from") => {
                let keyword = (at..end).find(|&at| code.word(at) == "import")?;
                let module: String = (at + 1..keyword).map(|at| code.word(at)).collect();
                self.import_list(&module, keyword + 1..end);
            }
            (Language::Rust, "use") => {
                let end = if code.word(end) == "{" {
                    code.after(end)
                } else {
                    end
                };
                self.import_list("", at + 1..end);
                return Some(end);
            }
            (Language::Go, "import") => self.import_go(at + 1..end),
            (Language::JavaScript, "import")
                if code.word(at + 1) != "(" && code.word(at + 1) != "." =>
            {
                return self.import_script(at + 1);
            }
            _ => return None,
        }
        Some(end)
    }

    /// `a.b as c, d` and `a::{b as c, d}`, all below `parent`.
    fn import_list(&mut self, parent: &str, list: Tokens) {
        let code = self.code;
        for item in code.split(list, &[","]) {
            let (mut path, mut name) = (parent.to_owned(), "");
            for at in code.outermost(item.clone()) {
                match code.word(at) {
                    "(" | "{" if path.len() < MAX_PATH => {
                        self.import_list(&format!("{path}."), code.inside(at));
                    }
                    "self" | "default" | "as" | "type" => {}
                    word if code.before(at) == "as" => name = word,
                    word if code.is(at, Kind::Name) => (path, name) = (joined(&path, word), word),
                    _ => {}
                }
            }
            let path = path.trim_end_matches('.').to_owned();
            self.imports.push((item.start, path.clone()));
            // Python's `import a.b` binds `a`.
            if code.language == Language::Python
                && parent.is_empty()
                && !code.has_any(item.clone(), &["as"])
            {
                let root = code.word(item.start);
                self.aliases.insert(root, (root.into(), true));
            } else {
                self.aliases.insert(name, (path, true));
            }
        }
    }

    fn import_go(&mut self, list: Tokens) {
        let code = self.code;
        for at in list.filter(|&at| code.is(at, Kind::Text)) {
            let module = &*code.tokens[at].text;
            let package = module.rsplit('/').next().unwrap_or(module);
            let renamed = code.is(at - 1, Kind::Name) && code.before(at) != "import";
            let name = if renamed { code.before(at) } else { package };
            self.aliases.insert(name, (package.into(), true));
            self.imports.push((at, module.into()));
        }
    }

    /// `a, { b as c } from "module"` and `* as a from "module"`.
    fn import_script(&mut self, start: usize) -> Option<usize> {
        let code = self.code;
        let clause = || code.outermost(start..code.tokens.len()).take(8);
        let source = clause().find(|&at| code.is(at, Kind::Text))?;
        let module = module_name(&code.tokens[source].text);
        for at in clause().take_while(|&at| at + 1 < source) {
            match code.word(at) {
                "{" => self.import_list(&module, code.inside(at)),
                "as" | "*" | "," | "type" => {}
                name => drop(self.aliases.insert(name, (module.clone(), true))),
            }
        }
        self.imports.push((source, module));
        Some(source + 1)
    }

    fn reference(&mut self, start: usize, nesting: usize) -> Reference {
        let code = self.code;
        let root = code.word(start);
        let (path, imported) = self
            .locals
            .get(root)
            .or(self.aliases.get(root))
            .cloned()
            .unwrap_or((root.into(), false));
        let mut found = Reference {
            tokens: start..start + 1,
            path,
            imported,
            called: false,
        };
        while found.path.len() < MAX_PATH {
            let at = found.tokens.end;
            let breaks_off = code.language == Language::Python && code.statement_at(at).start == at;
            found.tokens.end = match code.word(at) {
                "." | "::" if code.is(at + 1, Kind::Name) => {
                    found.add(code.word(at + 1));
                    at + 2
                }
                "." if code.word(at + 1) == "[" => at + 1,
                "[" if !breaks_off => {
                    found.add(&code.fixed_string(code.inside(at)).unwrap_or("*".into()));
                    code.after(at)
                }
                "(" if !breaks_off => {
                    self.call(&mut found, code.inside(at), nesting);
                    code.after(at)
                }
                "as" | ")" if let Some(end) = code.past_grouping(start, at) => end,
                _ => break,
            };
        }
        found
    }

    /// Sees through calls that only fetch a module or a member.
    fn call(&mut self, callee: &mut Reference, arguments: Tokens, nesting: usize) {
        let code = self.code;
        if callee.path == "sys.modules.get" {
            let key = code.split(arguments, &[","]).into_iter().next();
            callee.path = "sys.modules".into();
            return callee.add(
                &key.and_then(|key| code.fixed_string(key))
                    .unwrap_or("*".into()),
            );
        }
        let is_importer = IMPORTERS.contains(&&*callee.path);
        let is_getter = matches!(&*callee.path, "getattr" | "Reflect.get" | "vars");
        if !is_importer && !is_getter {
            return callee.called = true;
        }
        let arguments = code.split(arguments, &[","]);
        let string = |index: usize| code.fixed_string(arguments.get(index)?.clone());
        if is_importer && let Some(module) = string(0) {
            (callee.path, callee.imported) = (module_name(&module), true);
            self.imports
                .push((callee.tokens.start, callee.path.clone()));
        } else if is_getter
            && nesting < MAX_NESTING
            && let Some(owner) = arguments.first().filter(|owner| code.is_root(owner.start))
        {
            let tokens = callee.tokens.clone();
            *callee = Reference {
                tokens,
                ..self.reference(owner.start, nesting + 1)
            };
            if arguments.len() > 1 {
                callee.add(&string(1).unwrap_or("*".into()));
            }
        } else if callee.path != "module.createRequire" {
            callee.called = true;
        }
    }

    /// Records `name = reference` and `{ a, b: c } = reference`.
    fn bind(&mut self, value: &Reference) {
        let code = self.code;
        let start = value.tokens.start
            - usize::from(matches!(code.before(value.tokens.start), "await" | "new"));
        // `const { stack } = new Error()`
        let is_trace = value.path == "Error" && code.before(start.saturating_sub(1)) == "}";
        let is_whole = matches!(code.word(value.tokens.end), "," | ")" | "as" | "or" | "||")
            || code.statement_at(value.tokens.start).end == value.tokens.end;
        let is_shared = value.imported || GLOBALS.iter().any(|global| value.is_under(global));
        if start < 2
            || !matches!(code.before(start), "=" | ":=")
            || !is_whole
            || !(is_shared && !value.called || is_trace)
        {
            return;
        }
        let target = start - 2;
        let is_keyword_argument = code.language == Language::Python
            && matches!(code.before(target), "(" | ",")
            && code.before(start) == "=";
        let aliases = if self.in_function {
            &mut self.locals
        } else {
            &mut self.aliases
        };
        if code.is_root(target) && !is_keyword_argument {
            aliases.insert(code.word(target), (value.path.clone(), value.imported));
        } else if code.word(target) == "}" {
            for item in code.split(code.inside(code.partner(target)), &[","]) {
                let renamed = usize::from(code.word(item.start + 1) == ":") * 2;
                let mut member = value.clone();
                member.add(&code.tokens[item.start].text);
                aliases.insert(
                    code.word(item.start + renamed),
                    (member.path, value.imported),
                );
            }
        }
    }
}

fn joined(path: &str, member: &str) -> String {
    match path.trim_end_matches('.') {
        "" => member.into(),
        path => format!("{path}.{member}"),
    }
}

/// `node:assert/strict` is `assert.strict`. `node:test` keeps its prefix, which it cannot do without.
fn module_name(written: &str) -> String {
    let bare = written
        .strip_prefix("node:")
        .filter(|name| !name.starts_with("test"));
    bare.unwrap_or(written).replace('/', ".")
}
