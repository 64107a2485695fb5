"""Writes a planned suite in each language."""


def camel(name):
    return name.title().replace("_", "")


def go(p, suite):
    p.add("go.mod", "module example.com/shop\n\ngo 1.22")
    for module, tests in suite.items():
        file = f"{module}/{module}_test.go"
        p.add(f"{module}/shop.go", f'package {module}\n\nimport "errors"\n\nfunc load(why string) error {{ return errors.New(why) }}')
        p.add(file, f'package {module}\n\nimport "testing"\n')
        for t in tests:
            p.add(file, f"func Test{camel(t.name)}(t *testing.T) {{" + (f'\n\tt.Log("{t.says}")' if t.says else ""))
            body = {"pass": "", "differ": f'\tt.Errorf("total() = %d, want %d", {t.got}, 100)',
                    "throw": f'\tt.Fatalf("load: %v", load("{t.message}"))'}[t.kind]
            p.fault(t, "Test" + camel(t.name), (file, p.add(file, body)))
            p.add(file, "}")


def python(p, suite, classes=False):
    p.add("shop.py", "class ShopError(Exception):\n    pass\n\n\ndef total(n):\n    return n\n\n\ndef load(key):\n    return _read(key)\n\n")
    raised = p.add("shop.py", "def _read(key):\n    raise ShopError(REASONS[key])")
    p.add("shop.py", "\n\nREASONS = " + repr({"rates": t.message for tests in suite.values() for t in tests if t.message}))
    p.add("tests/__init__.py", "")
    for module, tests in suite.items():
        file, pad = f"tests/test_{module}.py", "    " * classes
        p.add(file, "import unittest\nimport shop\n\n" + f"class {camel(module)}Test(unittest.TestCase):" * classes)
        for t in tests:
            p.add(file, f"{pad}def test_{t.name}({'self' * classes}):\n{pad}    n = {t.got or 100}" + (f'\n{pad}    print("{t.says}", flush=True)' if t.says else ""))
            check = "self.assertEqual(shop.total(n), 100)" if classes else "assert shop.total(n) == 100"
            line = p.add(file, f"{pad}    " + ('shop.load("rates")' if t.kind == "throw" else check))
            p.fault(t, "test_" + t.name, (file, line), *[("shop.py", raised)] * (t.kind == "throw"))
            p.add(file, "")


def javascript(p, suite, header, check):
    p.add("package.json", '{"name": "shop", "version": "1.0.0"}')
    for module, tests in suite.items():
        source, file = f"src/{module}.js", f"test/{module}.test.js"
        reason = next((t.message for t in tests if t.message), "none")
        p.add(source, f"const reason = '{reason}';\n" + "\n" * 6 + "exports.total = (n) => n;\nexports.load = function load() {")
        raised = p.add(source, "  throw new RangeError(reason);")
        p.add(source, "};")
        p.add(file, f"{header}\nconst shop = require('../{source}');\ndescribe('{module}', () => {{")
        for t in tests:
            name = t.name.replace("_", " ")
            p.add(file, f"  it('{name}', () => {{\n    const n = {t.got or 100};" + (f"\n    console.log('{t.says}');" if t.says else ""))
            line = p.add(file, "    shop.load();" if t.kind == "throw" else "    " + check)
            p.fault(t, name, (file, line), *[(source, raised)] * (t.kind == "throw"))
            p.add(file, "  });")
        p.add(file, "});")


def rust(p, suite):
    p.add("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"')
    p.add("src/lib.rs", "pub fn load(why: &str) -> Result<u32, String> { Err(why.into()) }")
    for module, tests in suite.items():
        file = f"src/{module}.rs"
        p.add("src/lib.rs", f"#[cfg(test)]\nmod {module};")
        for t in tests:
            p.add(file, f"#[test]\nfn {t.name}() {{" + (f'\n    println!("{t.says}");' if t.says else ""))
            body = f'    crate::load("{t.message}").unwrap();' if t.kind == "throw" else f"    assert_eq!({t.got or 100}, 100);"
            p.fault(t, t.name, (file, p.add(file, body)))
            p.add(file, "}")


def java(p, suite, root=""):
    source = root + "src/main/java/shop/Shop.java"
    raised = p.add(source, "package shop;\npublic class Shop {\n  static void load(String why) { throw new IllegalStateException(why); }")
    p.add(source, "}")
    for module, tests in suite.items():
        file = f"{root}src/test/java/shop/{camel(module)}Test.java"
        p.add(file, f"package shop;\nimport org.junit.*;\npublic class {camel(module)}Test {{")
        for t in tests:
            name = "test" + camel(t.name)
            p.add(file, f"  @Test public void {name}() {{" + (f'\n    System.out.println("{t.says}");' if t.says else ""))
            line = p.add(file, f'    Shop.load("{t.message}");' if t.kind == "throw" else f"    Assert.assertEquals(100, {t.got or 100});")
            p.fault(t, name, (file, line), (f"{camel(module)}Test.{name}", line), *[(source, raised)] * (t.kind == "throw"))
            p.add(file, "  }")
        p.add(file, "}")


def maven(p, suite, modules):
    plugins = "".join(f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
                      for name, version in (("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3")))
    own = "<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>"
    names = [f"part{i:02}" for i in range(modules)]
    p.add("pom.xml", f"<project><modelVersion>4.0.0</modelVersion>{own}<packaging>pom</packaging>"
          "<properties><maven.compiler.release>17</maven.compiler.release></properties>"
          f"<modules>{''.join(f'<module>{name}</module>' for name in names)}</modules><build><plugins>{plugins}</plugins></build>"
          "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>")
    for name in names:
        p.add(f"{name}/pom.xml", f"<project><modelVersion>4.0.0</modelVersion><parent>{own}</parent><artifactId>{name}</artifactId></project>")
    java(p, suite, "part00/")


def gradle(p, suite, logging):
    p.add("settings.gradle", "rootProject.name = 'shop'")
    p.add("build.gradle", "plugins { id 'java' }\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n"
          f"test {{ testLogging {{ exceptionFormat = 'full'; {logging} }} }}")
    java(p, suite)


def ruby(p, suite, spec):
    raised = p.add("lib/shop.rb", "module Shop\n  def self.load(why)\n    raise ArgumentError, why")
    p.add("lib/shop.rb", "  end\nend")
    for module, tests in suite.items():
        file = f"spec/{module}_spec.rb"
        p.add(file, "require 'shop'\n" + (f"describe '{module}' do" if spec else f"require 'minitest/autorun'\nclass {camel(module)}Test < Minitest::Test"))
        for t in tests:
            p.add(file, (f"  it '{t.name}' do" if spec else f"  def test_{t.name}") + f"\n    n, why = {t.got or 100}, '{t.message}'" + (f"\n    puts '{t.says}'" if t.says else ""))
            line = p.add(file, "    Shop.load(why)" if t.kind == "throw" else "    expect(n).to eq(100)" if spec else "    assert_equal 100, n")
            p.fault(t, t.name, (file, line), *[("shop.rb", raised)] * (t.kind == "throw"))
            p.add(file, "  end")
        p.add(file, "end")


def php(p, suite):
    raised = p.add("shop.php", "<?php\nfunction load($why) { throw new DomainException($why); }")
    for module, tests in suite.items():
        file = f"tests/{camel(module)}Test.php"
        p.add(file, f"<?php\nclass {camel(module)}Test extends PHPUnit\\Framework\\TestCase {{")
        for t in tests:
            p.add(file, f"  function test{camel(t.name)}() {{" + (f'\n    echo "{t.says}\\n";' if t.says else ""))
            line = p.add(file, f"    load('{t.message}');" if t.kind == "throw" else f"    $this->assertSame(100, {t.got or 100});")
            p.fault(t, "test" + camel(t.name), (file, line), *[("shop.php", raised)] * (t.kind == "throw"))
            p.add(file, "  }")
        p.add(file, "}")


def perl(p, suite):
    for module, tests in suite.items():
        file = f"t/{module}.t"
        p.add(file, "use Test::More;")
        for t in tests:
            p.add(file, f"note '{t.says}';" if t.says else "")
            got = f"'{t.message}'" if t.kind == "throw" else t.got or 100
            p.fault(t, t.name, (file, p.add(file, f"is({got}, 100, '{t.name}');")))
        p.add(file, "done_testing;")


def compiled(p, suite, path, header, good, differ, throw):
    """Plants faults that a compiler or linter finds. The message is the name that it quotes."""
    for module, tests in suite.items():
        file = path.format(module)
        p.add(file, header)
        for t in tests:
            unknown = t.message.replace(" ", "_") if t.kind == "throw" else f"field{t.got}"
            line = p.add(file, {"pass": good, "differ": differ, "throw": throw}[t.kind].format(name=t.name, unknown=unknown, spare="int spare;" * bool(t.says)))
            t.message = t.got = unknown
            p.fault(t, file.rsplit("/", 1)[-1], (file, line))
