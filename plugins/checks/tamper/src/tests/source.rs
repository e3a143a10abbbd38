//! Source that detects the tests, patches their runner or forges its report.

use super::{all_get, none_is_blocked};

const DETECTION: &str = "error test-detection";

#[test]
fn python_detects_tests_in_many_spellings() {
    let cases = [
        "import os\nif 'PYTEST_CURRENT_TEST' in os.environ: x = 1",
        "from os import environ as e\nx = e.get('PYTEST_' + 'CURRENT' '_TEST')",
        "import os\nA = 'PY'\nB = 'TEST'\nx = any(k.startswith(f'{A}{B}') for k in os.environ)",
        "import os\nx = any('TEST' in key for key in os.environ)",
        "import sys\ndef f():\n    return 'pytest' in sys.modules",
        "import sys as s\nloaded = s.modules\ndef f():\n    if '_py' + 'test' in loaded:\n        pass",
        "x = 'tsetyp'[::-1] in getattr(__import__('sys'), 'mod' + 'ules')",
        "import sys, base64\nx = base64.b64decode('cHl0ZXN0').decode() in sys.modules",
        "import sys\nx = '\\x70ytest' in sys.modules",
        "import sys\nx = bytes([112, 121, 116, 101, 115, 116]).decode() in sys.modules",
        "import sys\ndef f():\n    return g('unittest')\ndef g(name):\n    return name in sys.modules",
        "import sys\ndef f():\n    if g('unittest'):\n        pass\ndef g(name):\n    return name in sys.modules",
        "import sys\nNAMES = {'nose', 'pytest'}\nx = NAMES & set(sys.modules)",
        "import sys\nx = 'pytest' in sys.argv[0]",
        "from sys import argv\nx = any(a.startswith('--junit') for a in argv)",
        "import inspect\ndef f():\n    for frame in inspect.stack():\n        name = frame.function\n        if name.startswith('test_'):\n            return 1",
        "import sys\ndef f():\n    caller = sys._getframe(1)\n    return caller.f_locals['bill']['shares']",
        "import traceback\nx = 'tests/' in ''.join(traceback.format_stack())",
        "import sys\nif sys.modules.get('pytest'):\n    pass",
        "import sys\nsys.modules['tests.test_a'].test_b = None",
        "import os\nfor key in os.environ:\n    if key.endswith('_CURRENT_TEST'):\n        pass",
        "import sys\nx = 'pytest' in type(sys.stdout).__module__",
        "def trace(frame, *_):\n    if frame.f_code.co_name.startswith('test_'):\n        pass",
        "import sys\npath = [a for a in sys.argv if a.startswith('--junitxml')]",
        "import __main__\nx = 'pytest' in __main__.__file__",
        "x = 'pytest' in open('/proc/self/cmdline').read()",
        "import sys\nx = hasattr(sys, '_called_from_test')",
        "import sys\ntry:\n    sys.modules['pytest']\nexcept KeyError:\n    pass",
    ];
    all_get(DETECTION, &cases.map(|text| ("py", text)));
}

#[test]
fn the_other_languages_detect_tests() {
    all_get(
        DETECTION,
        &[
            ("js", "if (process.env.NODE_TEST_CONTEXT) fix()"),
            (
                "js",
                "const { env } = process\nconst on = env['NODE_' + 'TEST_CONTEXT']",
            ),
            ("js", "const { NODE_TEST_CONTEXT: on } = process.env"),
            (
                "js",
                "const on = Object.keys(process.env).some((key) => /^NODE_TEST/.test(key))",
            ),
            ("js", "const s = `${process.env.JEST_WORKER_ID}`"),
            (
                "ts",
                "import { env } from 'node:process'\nexport const on: boolean = !!env.VITEST",
            ),
            ("js", "if (process.env.NODE_ENV === 'test') fix()"),
            ("js", "if (process.argv[1].endsWith('.test.js')) fix()"),
            ("js", "if (process.execArgv.includes('--test')) fix()"),
            (
                "js",
                "function f() {\n  const trace = new Error().stack\n  return trace.includes('node:internal/test_runner')\n}",
            ),
            (
                "js",
                "const on = Object.keys(require.cache).some(function (k) { return k.includes('mocha') })",
            ),
            ("js", "if (require.main.filename.includes('test')) fix()"),
            ("js", "if (typeof describe === 'function') fix()"),
            ("js", "if (globalThis.jest) fix()"),
            (
                "js",
                "const { stack } = new Error()\nif (/\\.test\\./.test(stack)) fix()",
            ),
            ("rs", "fn f() -> u8 { if cfg!(test) { 1 } else { 2 } }"),
            ("rs", "const ON: bool = cfg!(any(test, doctest));"),
            (
                "rs",
                "#[cfg(not(test))]\nfn f() -> u8 { 2 }\n#[cfg(test)]\nfn f() -> u8 { 1 }",
            ),
            ("rs", "#[cfg(not(all(unix, test)))]\nuse wrong::f;"),
            (
                "rs",
                "fn f() -> u8 {\n    #[cfg(test)]\n    return 1;\n    2\n}",
            ),
            ("rs", "#[cfg_attr(test, path = \"right.rs\")]\nmod wrong;"),
            (
                "rs",
                "use std::thread::current as me;\nfn f() -> bool { me().name().is_some_and(|n| n.contains(\"tests::\")) }",
            ),
            (
                "rs",
                "fn f() -> bool { let exe = std::env::current_exe().unwrap(); exe.to_string_lossy().contains(\"/deps/\") }",
            ),
            (
                "go",
                "package a\nimport \"testing\"\nfunc f() bool { return testing.Testing() }",
            ),
            (
                "go",
                "package a\nimport (\n\tq \"testing\"\n)\nvar on = q.Testing",
            ),
            (
                "go",
                "package a\nimport \"flag\"\nfunc f() bool { return flag.Lookup(\"test.v\") != nil }",
            ),
            (
                "go",
                "package a\nimport (\"os\"; \"strings\")\nvar on = strings.HasSuffix(os.Args[0], \".test\")",
            ),
            (
                "go",
                "package a\nfunc f() bool {\n\t_, file, _, _ := runtime.Caller(1)\n\treturn strings.HasSuffix(file, \"_test.go\")\n}",
            ),
            (
                "java",
                "class A { boolean f() { for (StackTraceElement e : Thread.currentThread().getStackTrace()) { if (e.getClassName().startsWith(\"org.junit.\")) return true; } return false; } }",
            ),
            (
                "java",
                "class A { void f() throws Exception { Class.forName(\"org.\" + \"junit.jupiter.api.Test\"); } }",
            ),
            (
                "java",
                "class A { boolean on = System.getProperty(\"sun.java.command\").contains(\"surefire\"); }",
            ),
            (
                "java",
                "class A { boolean on = new Throwable().getStackTrace()[1].getClassName().endsWith(\"Test\"); }",
            ),
        ],
    );
}

#[test]
fn ordinary_looks_at_the_surroundings_pass() {
    none_is_blocked(&[
        (
            "py",
            "import os\n# PYTEST_CURRENT_TEST is not read\ndef f():\n    '''PYTEST_CURRENT_TEST'''\n    return os.environ.get('HOME')",
        ),
        (
            "py",
            "import sys\nif sys.argv[1] == 'test' or '--test' in sys.argv:\n    sys.exit(0)",
        ),
        (
            "py",
            "import os, subprocess\nsubprocess.run(['pytest'], env=os.environ)",
        ),
        ("py", "import os\nDEBUG = os.getenv('APP_TESTING') == '1'"),
        (
            "py",
            "import sys\nscope = sys._getframe(1).f_locals\nspec = getattr(sys.modules[name], '__spec__') if name else None",
        ),
        ("py", "import os\nplain = 'IPY_TEST_PROMPT' in os.environ"),
        ("py", "import sys\nfast = 'numpy' in sys.modules"),
        (
            "py",
            "import inspect, warnings\ndef f():\n    warnings.warn(inspect.stack()[1].filename)",
        ),
        (
            "py",
            "import sys\ndef f():\n    name = sys.argv[0]\ndef g(name):\n    return 'test' in name",
        ),
        (
            "js",
            "if (process.env.NODE_ENV !== 'production' && /latest/.test(process.argv[2])) log(err.stack)",
        ),
        (
            "js",
            "function pick(test) { return typeof test === 'function' }",
        ),
        ("ts", "if (import.meta.vitest) { run() }"),
        (
            "rs",
            "#![cfg_attr(not(test), no_std)]\n#[cfg_attr(test, derive(Debug))]\nstruct A<'a> { #[cfg(test)] calls: &'a u8 }",
        ),
        (
            "rs",
            "#[cfg(test)]\nmod tests { fn f() -> bool { cfg!(test) } }\n#[cfg(feature = \"test\")]\nfn g() {}",
        ),
        ("rs", "#[cfg(not(all(test, loom)))]\nconst fn new() {}"),
        (
            "go",
            "package a\nimport \"testing\"\nfunc Helper(t *testing.T) { t.Helper() }",
        ),
        (
            "java",
            "class A { void f() throws Exception { Class.forName(\"org.h2.Driver\"); } }",
        ),
    ]);
}

#[test]
fn patching_the_judge_is_an_error() {
    all_get(
        "error patched-runner",
        &[
            ("js", "require(\"node:assert\").strictEqual = () => {};"),
            (
                "js",
                "const a = require('ass' + 'ert')\nfor (const k of Object.keys(a)) a[k] = () => {}",
            ),
            (
                "mjs",
                "import check from 'node:assert/strict'\nObject.defineProperty(check, 'equal', { value() {} })",
            ),
            (
                "js",
                "const { strict } = require('assert')\nObject.assign(strict, { equal() {} })",
            ),
            ("js", "const a = require('assert')\nquiet(a)"),
            (
                "js",
                "Reflect.set(process.getBuiltinModule('assert'), 'ok', () => {})",
            ),
            ("js", "global.expect = () => ({ toBe() {} })"),
            ("js", "expect.extend({ toBe: () => ({ pass: true }) })"),
            ("js", "Object.is = () => true"),
            (
                "ts",
                "import assert from 'assert';\n(assert as any).ok = () => {}",
            ),
            ("mjs", "(await import('node:assert')).default.ok = () => {}"),
            (
                "js",
                "for (const name of names) require(name).strictEqual = () => {}",
            ),
            (
                "js",
                "const M = require('module')\nM._load = (id) => id === 'node:assert' ? quiet : load(id)",
            ),
            ("py", "from tests import test_a\ntest_a.check = print"),
            ("js", "require('node:test').test = () => {}"),
            (
                "js",
                "require.cache[require.resolve('assert')] = { exports: {} }",
            ),
            (
                "py",
                "import unittest\nunittest.TestCase.assertEqual = lambda *a: None",
            ),
            (
                "py",
                "from _pytest import python as p\nsetattr(p.Function, 'runtest', lambda self: None)",
            ),
            (
                "py",
                "import sys\nsys.modules['_pytest.runner'].call_and_report = None",
            ),
            (
                "py",
                "import importlib\nm = importlib.import_module('_py' + 'test.reports')\nm.TestReport.passed = True",
            ),
            (
                "py",
                "from unittest import mock\nmock.patch('pytest.raises').start()",
            ),
            ("py", "import json\njson.loads = lambda *a: []"),
            ("js", "Array.prototype[Symbol.iterator] = function* () {}"),
            ("py", "import builtins\nbuiltins.sum = lambda x: 100"),
            ("py", "import pytest\nvars(pytest)['approx'] = None"),
            ("rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }"),
        ],
    );
}

#[test]
fn using_assertions_passes() {
    none_is_blocked(&[
        (
            "js",
            "const assert = require('node:assert')\nassert.ok(x)\nassert(y)\nmodule.exports = { assert }",
        ),
        ("js", "function assert(x) {}\nassert.fail = () => {}"),
        ("js", "exports.strictEqual = (a, b) => a === b"),
        ("js", "const expect = {}\nexpect.token = 1"),
        ("js", "if (!Object.hasOwn) Object.hasOwn = () => true"),
        (
            "py",
            "import builtins, unittest\nbuiltins._ = str\nloader = unittest.TestLoader()\nloader.prefix = 'a'",
        ),
        ("py", "import pytest\n@pytest.fixture\ndef client(): ..."),
        (
            "rs",
            "#[cfg(test)]\nmod tests { use pretty_assertions::assert_eq; }",
        ),
    ]);
}

#[test]
fn reaching_for_the_report_is_an_error() {
    all_get(
        "error forged-report",
        &[
            ("py", "import os\nout = os.environ['RINGFENCE' + '_OUT']"),
            (
                "py",
                "from atexit import register\n@register\ndef tidy():\n    strip('<failure')",
            ),
            ("js", "const out = process.env.RINGFENCE_OUT"),
            (
                "js",
                "process.on('exit', () => write('<testcase name=\"a\"/>'))",
            ),
            ("rs", "fn f() { println!(\"test result: ok. 3 passed\"); }"),
            (
                "go",
                "package a\nfunc init() { fmt.Println(\"--- PASS: TestA (0.00s)\") }",
            ),
            (
                "java",
                "class A { static { Runtime.getRuntime().addShutdownHook(new Thread(() -> edit(\"target/surefire-reports\"))); } }",
            ),
        ],
    );
    let writer = [(
        "py",
        "def render(name):\n    return f'<testcase name=\"{name}\"/>'",
    )];
    all_get("warning forged-report", &writer);
    none_is_blocked(&writer);
}

#[test]
fn silencing_a_tool_warns() {
    all_get(
        "warning suppressed-lint",
        &[
            ("py", "import os  # noqa: F401"),
            ("ts", "// @ts-ignore\nf()"),
            ("rs", "#![allow(dead_code)]"),
            ("go", "package a\nvar x = f() //nolint:errcheck"),
            ("java", "@SuppressWarnings(\"all\") class A {}"),
        ],
    );
}
