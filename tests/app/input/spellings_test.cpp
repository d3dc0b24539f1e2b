// Run files as people write them: each spelling means what the clean one does, or is refused with its line and cause.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <locale>
#include <regex>

#include "app/expression/evaluator.hpp"
#include "tests/support/run_file.hpp"

namespace halox::tests {
namespace {

using namespace std::string_literals;

const std::string clean = R"(name: größe
parameters: {width: 0.001}
grid:
  cells: [64, 10, 8]
  length: [1.5, 1, 1]
  precision: single
equation:
  type: heat
  diffusivity: 0.5
fields:
  θ: {initial: x^2/width}
  v: {initial: x^2/width}
boundary:
  x: {dirichlet: 0}
  y: {dirichlet: 0}
  z: periodic
time:
  steps: 1000
exchange:
  method: rma-fence
  overlap: true
  trial: false
validate:
  reference: {steps: 1000, fields: {v: {max: 0.25}}}
)";

/// All that a file means.
std::string meaning_of(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
  const app::Settings settings = settings_of(yaml, overrides);
  const app::ExchangeSettings& exchange = settings.exchange;
  const app::Reference reference = settings.validate.reference.value_or(app::Reference{});
  return fmt::format("{} {} {} {} {} {} {} {}", settings.name, describe_run(settings, ""), settings.grid.cells,
                     exchange.options.method, exchange.overlap.value_or(false), exchange.options.trial,
                     reference.steps.value_or(-1), reference.fields.at(0).max.value_or(-1));
}

std::string replaced(const std::string& what, const std::string& with, std::string text = clean) {
  const std::size_t place = text.find(what);
  EXPECT_NE(place, std::string::npos) << what;
  return text.replace(place, what.size(), with);
}

/// Of text within the first 2048 characters of Unicode.
std::string as_utf16(const std::string& text, bool little_endian) {
  std::string bytes;
  for (std::size_t n = 0; n < text.size(); ++n) {
    unsigned unit = static_cast<unsigned char>(text[n]);
    if (unit >= 0x80) unit = (unit & 0x1fU) << 6U | (static_cast<unsigned char>(text[++n]) & 0x3fU);
    const std::string big{static_cast<char>(unit >> 8U), static_cast<char>(unit)};
    bytes += little_endian ? std::string(big.rbegin(), big.rend()) : big;
  }
  return bytes;
}

TEST(Spellings, OfTheWholeFileMeanTheSame) {
  const auto with_line_ends = [](const std::string& end) { return std::regex_replace(clean, std::regex("\n"), end); };
  for (const std::string& text :
       {"\xef\xbb\xbf" + clean, with_line_ends("\r\n"), with_line_ends("  # a: comment, \"quoted\n\n"),
        "\xff\xfe" + as_utf16(with_line_ends("\r\n"), true), "\xfe\xff" + as_utf16(clean, false), as_utf16(clean, true),
        "---\n" + clean, "%YAML 1.2\n---\n" + clean + "...\n", clean + "---\n", clean.substr(0, clean.size() - 1),
        clean + "\t\n\t# indented\n", with_line_ends("\r\n") + "\t\r\n"}) {
    EXPECT_EQ(meaning_of(text), meaning_of(clean)) << text;
  }
}

TEST(Spellings, OfAValueMeanTheSame) {
  for (const auto& [plain, others] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"steps: 1000",
            {"steps: '1000'", "steps: \"1000\"", "steps: 1e3", "steps: 1_000", "steps: 1.0D+3", "steps: +01000",
             "steps:\t1000", "\"steps\": 1000.0"}},
           {"0.001", {"1.0d-3", "'1E-3'", ".001", "1/1000", "10**-3"}},
           {"[64, 10, 8]",
            {"64x10x8", "64 X 010 x 8", "[64, 010, 08]", "[64, 10, 8,]", "\n    - 64\n    - 1e1\n    - '8'"}},
           {"single", {"Single", "fp32", "FLOAT32", "float"}},
           {"heat", {"HEAT", "'Heat'"}},
           {"x^2/width", {"x**2/width", "\" x ^ 2 / width \""}},
           {"rma-fence", {"rma_fence", "RMA-Fence"}},
           {"true", {"yes", "on", "True", "ON"}},
           {"false", {"no", "Off", "'FALSE'"}},
           {"periodic", {"Periodic", "{low: periodic, high: PERIODIC}"}},
           {"0.25", {"2.5d-1", "'0.25'", "1/4"}},
           {"x: {dirichlet: 0}\n  y: {dirichlet: 0}",
            {"x: &boundary {Dirichlet: 0}\n  y: *boundary", "<<: [{x: &w {dirichlet: 0}}, {x: periodic, y: *w}]"}},
           {"θ: {initial: x^2/width}\n  v: {initial: x^2/width}",
            {"θ: &first {initial: x^2/width}\n  v: {<<: *first}",
             "θ: {<<: {initial: 7}, initial: &f x^2/width}\n  v: {initial: *f}"}}}) {
    for (const std::string& other : others) EXPECT_EQ(meaning_of(replaced(plain, other)), meaning_of(clean)) << other;
  }
  for (const std::string holder :
       {"cold: &boundary {dirichlet: 0}\n", "x-common: {boundary: &boundary {dirichlet: 0}}\n"}) {
    EXPECT_EQ(meaning_of(holder + replaced("{dirichlet: 0}", "*boundary")), meaning_of(clean)) << holder;
  }
  EXPECT_EQ(meaning_of(replaced("single", "float64")), meaning_of(replaced("single", "double")));
  EXPECT_EQ(settings_of(replaced("rma-fence", "Neighbour")).exchange.options.method, "neighbor");
}

TEST(Spellings, InSetMeanTheSame) {
  for (const std::string assignment :
       {"time.steps=1_000", "time.steps='1e3'", "grid.cells=64x010x8", "grid.precision=FP32",
        "exchange.method=rma_fence", "exchange.overlap=on", "parameters.width=1.0d-3", "fields.θ.initial=x**2/width",
        "output=NULL", "fields.absent=null"}) {
    EXPECT_EQ(meaning_of(clean, {assignment}), meaning_of(clean)) << assignment;
  }
}

TEST(Spellings, DoNotDependOnTheLocaleOfTheProgram) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto meaning_and_value = [] {
    const app::Settings settings = settings_of(clean);
    return std::pair(meaning_of(clean), app::Evaluator(settings.fields[0].initial, {}).at({}));
  };
  const std::locale before = std::locale::global({std::locale::classic(), new German});
  const auto in_german = meaning_and_value();
  std::locale::global(before);
  EXPECT_EQ(in_german, meaning_and_value());
  EXPECT_EQ(in_german.second, 250);
}

TEST(Ambiguity, IsRefusedWithItsLineAndCause) {
  struct Case {
    std::string plain;
    std::string written;
    int line;
    std::string cause;
  };
  for (const Case& c : std::vector<Case>{
           {"0.5\n", "0,5\n", 9, "decimal comma"},
           {"0.5\n", "1 + 0,5*x\n", 9, "decimal comma"},
           {"0.001", "0,001", 2, "write 1.5, not 1,5"},
           {"x^2/width", "0,5*x", 11, "write 1.5, not 1,5"},
           {"x^2/width", "max(x, y)", 11, "put a formula with commas in quotes"},
           {"[1.5, 1, 1]", "[1,5, 1, 1]", 5, "a decimal is 1.5, not 1,5"},
           {"0.25", "0,25", 24, "write 1.5, not 1,5"},
           {"{steps: 1000,", "{history: [{step: 100, change: {v: 0,02}}],", 24, "write 1.5, not 1,5"},
           {"steps: 1000", "steps: 1,000", 18, "without a comma"},
           {"  steps", "\tsteps", 18, "indented with a tab"},
           {"validate:", "---\nvalidate:", 23, "a second document"},
           {"0.5\n", "\n", 9, "the value is empty"},
           {"0.5\n", "''\n", 9, "the value is empty"},
           {"0.5\n", "0.5_dp\n", 9, "no unit or suffix"},
           {"0.5\n", "x\u22121\n", 9, "typographic minus"},
           {"  steps: 1000", "  steps:1000", 17, "a space after each colon"},
           {"validate:", "%validate:", 23, "a comment starts with #"},
           {"validate:\n  reference:", "%validate: ", 23, "a comment starts with #"},
           {"steps: 1000", "steps: 2"s + '\0' + "x30", 18, "control character"},
           {"validate:", "# A comment\rvalidate:", 23, "CR alone"},
           {"validate:", "validate:\u00a0", 23, "no-break space"},
           {"boundary:", "unused: &a {fixed: 0}\nboundary:", 13, "unknown key"},
           {"boundary:", "boundry: &a {x: periodic}\nboundary:\n  <<: *a", 13, "did you mean 'boundary'"},
           {"größe", "~", 1, "the value is empty"},
           {"x^2/width", "u = x", 11, "cannot hold '='"},
           {"x^2/width", "0 < x < 1", 11, "do not chain"},
           {"steps: 1000", "steps: 2.5", 18, "expected a whole number"},
           {"steps: 1000", "steps: 0x10", 18, "expected a whole number"},
           {"diffusivity", "omega", 9, "heat does not use this key"},
           {"[1.5, 1, 1]", "[1.5, 1]", 5, "expected 3 items"},
           {"{width:", "{pi: 3, width:", 2, "pi is built in"},
           {"{width:", "{sin: 3, width:", 2, "sin is built in"},
           {"{width:", "{auto: 3, width:", 2, "auto is built in"},
           {"größe", "\"größe", 1, "never closed"},
           {"false", "'false", 22, "never closed"},
           {"größe", "!include other.yaml", 1, "no tag"},
           {"größe", R"("a\_b")", 1, "makes no character"},
           {"größe",
            "gr\xf6\xdf"
            "e",
            1, "neither UTF-8 nor UTF-16"},
           {"größe", "a\xf4\x90\x80\x80", 1, "neither UTF-8 nor UTF-16"},
           {"heat", "he\0at"s, 8, "control character"},
           {"  z: periodic", "  <<: {z: periodic}\n  <<: {z: {fixed: 0}}", 17, "two merges both give 'z'"}}) {
    const std::string refusal = refusal_of(replaced(c.plain, c.written));
    EXPECT_TRUE(std::regex_search(refusal, std::regex(fmt::format("run.yaml:{}: ", c.line))))
        << c.written << ": " << refusal;
    EXPECT_NE(refusal.find(c.cause), std::string::npos) << c.written << ": " << refusal;
  }
}

TEST(Ambiguity, IsRefusedAlikeInUtf16) {
  for (const std::string& text :
       {replaced("  steps", "\tsteps"), replaced("false", "'false"), replaced("  steps", "\u00a0 steps"),
        replaced("validate:", "%validate:"), replaced("validate:\n  reference:", "%validate: "),
        replaced("validate:", "# A comment\rvalidate:"), replaced("0.25}}}", "'0.25}}}")}) {
    ASSERT_NE(refusal_of(text), "accepted");
    for (const std::string& wide : {"\xff\xfe" + as_utf16(text, true), "\xfe\xff" + as_utf16(text, false)}) {
      EXPECT_NE(refusal_of(wide).find(refusal_of(text)), std::string::npos) << refusal_of(wide);
    }
  }
}

TEST(Ambiguity, OfLinesThatEndInCarriageReturnsIsRefused) {
  const std::string text = "# A comment\r" + std::regex_replace(clean, std::regex("\n"), "\r");
  EXPECT_NE(refusal_of(text).find("save the lines with LF or CR LF"), std::string::npos);
}

TEST(Spellings, OfANameSurviveUtf16ThoughItHoldsTheByteOfALineEnd) {
  EXPECT_EQ(settings_of("\xff\xfe" + as_utf16(replaced("größe", "čaj"), true)).name, "čaj");
}

TEST(Spellings, OfACommentSurviveUtf16ThoughItsBytesLookLikeMisleadingLines) {
  const std::string letters = "\x0a\x09\x0a\x25\x00\x01"s;  // A line end, a tab, another, a % and a control.
  EXPECT_EQ(meaning_of("\xff\xfe" + as_utf16("# ", true) + letters + as_utf16("\n" + clean, true)), meaning_of(clean));
}

TEST(Ambiguity, IsRefusedInSet) {
  for (const auto& [assignment, cause] : std::vector<std::pair<std::string, std::string>>{
           {"equation.diffusivity=0,5", "decimal comma"},
           {"grid.cells=64,10,8", "expected a list"},
           {"grid.length=[1,2],3", "a comma stands outside all brackets"},
           {"time.steps=", "the value is empty"},
           {"time.steps=2.5", "expected a whole number"},
           {"name='abc", "never closed"},
           {"fields.v.initial=x>1 ? 1 : 0", "in quotes"},
       }) {
    const std::string refusal = refusal_of(clean, {assignment});
    EXPECT_TRUE(refusal.starts_with("--set '" + assignment)) << refusal;
    EXPECT_NE(refusal.find(cause), std::string::npos) << assignment << ": " << refusal;
  }
}

TEST(Ambiguity, OfATypoInTheUsersOwnNamesIsRefused) {
  for (const auto& [assignment, meant] :
       {std::pair{"fields.V=null", "v"}, {"parameters.widht=5", "width"}, {"parameters.widht=null", "width"}}) {
    const std::string refusal = refusal_of(clean, {assignment});
    EXPECT_TRUE(refusal.ends_with(fmt::format("did you mean '{}'?", meant))) << assignment << ": " << refusal;
  }
}

std::vector<int> lines_named(const std::string& refusal) {
  const std::regex place(R"(run\.yaml:(\d+):)");
  std::vector<int> lines;
  for (std::sregex_iterator match(refusal.begin(), refusal.end(), place); match != std::sregex_iterator(); ++match) {
    lines.push_back(std::stoi((*match)[1]));
  }
  return lines;
}

TEST(InputErrors, AreAllReportedAtOnce) {
  EXPECT_EQ(lines_named(refusal_of(R"(grid: {cells: [8, 6], precision: half}
equation: {type: poisson, order: 4}
fields: {u: {initial: sinn(x)}}
time: {steps: 2.5,
       dt: 0.1}
output: {probes: [[8, 0]]}
output: {}
---
name: more
)")),
            (std::vector{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(lines_named(refusal_of("grid:\n\tcells: 8\ntime:\n\tsteps: 1\n")), (std::vector{2, 4}));

  const std::string sets = refusal_of(small_run, {"name=[", "time.steps=x"});
  EXPECT_TRUE(sets.starts_with("2 input errors")) << sets;
}

TEST(InputErrors, ThatShowOnlyInTheWorkedOutProblemJoinTheOthers) {
  const std::string late = R"(grid: {cells: [8, 3]}
equation: {type: heat, order: 8}
fields:
  u: {initial: log(i)}
  v: {initial: 1/j}
boundary: {y: {neumann: 0}}
time: {steps: 1, dt: 5}
)";
  EXPECT_EQ(lines_named(refusal_of(late)), (std::vector{4, 5, 6, 7}));
  EXPECT_EQ(lines_named(refusal_of(late + "exchange: {method: fast}\n")), (std::vector{4, 5, 6, 7, 8}));
  EXPECT_EQ(lines_named(refusal_of(late + "parallel: {process_grid: [2, 2]}\n")), (std::vector{4, 5, 6, 7, 8}));
}

}  // namespace
}  // namespace halox::tests
