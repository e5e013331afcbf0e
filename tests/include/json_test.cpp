// troupe::json refuses what a field would change, and nothing else.
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <troupe/json.hpp>

#include "include/json_shapes.hpp"
#include "support/catch.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using shop::basket;

template <class Value>
std::string error_of(const std::string& text) {
  try {
    troupe::json<Value>()(text);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "accepted";
}

// The error up to its first colon.
template <class Value>
std::string blamed(const std::string& text) {
  const std::string error = error_of<Value>(text);
  return error.substr(0, error.find(':'));
}

template <class Number>
class hidden {
 public:
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(hidden, n_)
 private:
  Number n_{};
};

struct with_defaults {
  std::int64_t cents = 0;
  double price = 0;
  double rounded = 0;
};
void from_json(const nlohmann::json& json, with_defaults& read) {
  read.cents = json.value("cents", 0);
  read.price = json.value("price", 0);
  read.rounded = std::round(json.value("rounded", 0.0));
}

TEST_CASE("a number that passes through an int on its way to a wider field is checked too") {
  for (const std::string number : {"3000000000", "5000000000", "12.99", "1e10"}) {
    CAPTURE(number);
    CHECK(blamed<with_defaults>(R"({"cents":)" + number + "}") == "field cents");
    CHECK(blamed<with_defaults>(R"({"price":)" + number + "}") == "field price");
  }
  CHECK(error_of<with_defaults>(R"({"cents":12,"price":12.0,"rounded":12.3,"unread":12.7,"id":4294967308})") ==
        "accepted");
}

struct open_row {
  std::uint8_t tiny = 0;
  int count = 0;
  double real = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(open_row, tiny, count, real)

// Its base hides the members, so the checks use its to_json.
struct closed_row : open_row {};

enum class level : std::uint8_t { low, high };
enum class side { buy, sell };
NLOHMANN_JSON_SERIALIZE_ENUM(side, {{side::buy, "buy"}, {side::sell, "sell"}})
enum class colour { unknown, red };
NLOHMANN_JSON_SERIALIZE_ENUM(colour, {{colour::unknown, nullptr}, {colour::red, "red"}})

struct trade {
  std::string note;
  side way = side::buy;
  colour tint = colour::red;
  level rank = level::low;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(trade, note, way, tint, rank)

struct derived : trade {
  int count = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(derived, count)

struct with_union {
  int tag;
  union {
    int whole;
    float real;
  };
};

struct assorted {
  std::optional<int> maybe;
  std::unique_ptr<assorted> next;
  std::variant<std::string, short> choice;
  std::chrono::seconds wait{};
  int pair[2]{};
  nlohmann::json rest;
  std::filesystem::path file;
  std::vector<bool> flags;
  with_union other{};
  unsigned small : 4 = 0;
};

void from_json(const nlohmann::json& json, assorted& read) {
  if (json.contains("maybe")) read.maybe = json.at("maybe").get<int>();
  if (json.contains("next")) read.next = std::make_unique<assorted>(json.at("next").get<assorted>());
  if (json.contains("choice")) read.choice = json.at("choice").get<short>();
  if (json.contains("pair")) json.at("pair").get_to(read.pair);
  read.wait = std::chrono::seconds{json.value("wait", 0L)};
}

// Converts on purpose, and refuses some numbers itself.
struct rating {
  long percent = 0;
  long rounded = 0;
  int liked = 0;
  int stars = 0;
};

void from_json(const nlohmann::json& json, rating& read) {
  const double share = json.value("share", 0.0);
  read = {std::lround(share * 100), std::lround(json.value("rounded", 0.0)), json.value("liked", false) ? 1 : 0,
          json.value("stars", 0)};
  if (share < 0 || share >= 1 || read.stars > 5) throw std::invalid_argument{"out of bounds"};
}

struct counted {
  static inline int calls = 0;
  std::map<std::string, shop::item> items;
};

void from_json(const nlohmann::json& json, counted& read) {
  ++counted::calls;
  json.get_to(read.items);
}

}  // namespace

TEMPLATE_TEST_CASE("JSON decodes into an integer exactly if it is whole and in range", "", char, std::int8_t,
                   std::uint8_t, short, std::uint16_t, int, unsigned, std::int64_t, std::uint64_t, long long) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 300; ++round) {
    const std::uint64_t bits = round % 2 == 0 ? random() >> random() % 64 : (1ULL << random() % 64) - random() % 2;
    const std::string whole = (bits > 0 && random() % 2 == 0 ? "-" : "") + std::to_string(bits);
    TestType wanted{};
    const bool fits = std::from_chars(whole.data(), whole.data() + whole.size(), wanted).ec == std::errc{};
    for (const std::string& text : {whole, whole + ".0", whole + ".00e0"}) {
      CAPTURE(text);
      REQUIRE(blamed<TestType>(text) == (fits ? "accepted" : "the value"));
      REQUIRE(blamed<hidden<TestType>>(R"({"n_":)" + text + "}") == (fits ? "accepted" : "field n_"));
      if (fits) REQUIRE(troupe::json<TestType>()(text) == wanted);
    }
    for (const std::string& text : {whole + ".99", whole + ".0000000000000000001", whole + ".5e40"}) {
      CAPTURE(text);
      REQUIRE(blamed<TestType>(text) == "the value");
      REQUIRE(blamed<hidden<TestType>>(R"({"n_":)" + text + "}") == "field n_");
    }
  }
  CHECK(troupe::json<TestType>()("1e2") == 100);
  for (const char* text : {"true", "false", "1e-400", "1e400", "18446744073709551616", "-9223372036854775809"}) {
    CAPTURE(text);
    CHECK(blamed<TestType>(text) == "the value");
  }
}

TEST_CASE("JSON decodes into a float or a double that gives its digits back") {
  for (const char* text : {"0.1", "0", "-0.0", "0.10000000000000001", "1e22", "1e300", "5e-324", "9007199254740992"}) {
    CAPTURE(text);
    CHECK(troupe::json<double>()(text) == std::strtod(text, nullptr));
  }
  for (const char* text : {"1234567890123456.78", "9007199254740993", "9007199254740993.0", "1e-400", "true"}) {
    CAPTURE(text);
    CHECK(blamed<double>(text) == "the value");
  }
  CHECK(troupe::json<std::vector<float>>()("[0.1, 0.10000000149011612, 3]") == std::vector{0.1F, 0.1F, 3.0F});
  for (const std::string text : {"1e39", "1e-50", "16777217", "1234567.89", "true"}) {
    CAPTURE(text);
    CHECK(blamed<float>(text) == "the value");
    CHECK(blamed<hidden<float>>(R"({"n_":)" + text + "}") == "field n_");
  }
  CHECK(blamed<nlohmann::json>(R"({"a": [1.0000000000000000001]})") == "field a[0]");
  CHECK(troupe::json()("[12.0, true, 1, -1, 0.5]").dump() == "[12.0,true,1,-1,0.5]");
}

TEST_CASE("a from_json in a file without troupe/json.hpp is checked, and the error names the field but no value") {
  const auto third = [](const std::string& item) {
    return R"({"x": 12.5, "items": [{"quantity": 12, "weight": 12.99, "name": "a"}, {"quantity": 1}, )" + item + "]}";
  };
  CHECK(error_of<basket>(third(R"({"quantity": 12.99})")) ==
        "field items[2].quantity: the number has a fraction; send a whole number, or make the field a troupe::decimal");
  for (const std::string bad : {"4294967297", "true", "\"7\"", "null", "[]", "1e400", "1, \"quantity\": 2"}) {
    CAPTURE(bad);
    CHECK(blamed<basket>(third(R"({"quantity": )" + bad + "}")) == "field items[2].quantity");
  }
  CHECK(blamed<basket>(third(R"({"quantity": 1, "shelf": 256})")) == "field items[2].shelf");
  CHECK(blamed<basket>(R"({"items": [], "coupons": -1})") == "field coupons");
  CHECK(troupe::json<basket>()(third(R"({"quantity": 1e2, "y": true, "z": 4294967297})")).items[2].quantity == 100);
  CHECK(blamed<std::map<std::string, int>>(R"({"ada@example.com": 0.5})") == "field *");
  CHECK(nlohmann::json::parse(R"({"quantity": 12.99})").get<shop::item>().quantity == 12);
}

TEST_CASE("JSON numbers are checked in containers, optionals, pointers, variants and enums") {
  CHECK(blamed<std::set<int>>("[1, 2, 1.5]") == "field [2]");
  CHECK(blamed<std::map<int, int>>("[[1, 2], [3.5, 4]]") == "field [1][0]");
  CHECK(blamed<std::tuple<double, std::array<char, 2>>>("[300, [1, 300]]") == "field [1][1]");
  CHECK(blamed<std::valarray<int>>("[0.5]") == "field [0]");
  CHECK(blamed<assorted>(R"({"next": {"maybe": 0.5}})") == "field next.maybe");
  CHECK(blamed<assorted>(R"({"choice": 70000})") == "field choice");
  CHECK(blamed<assorted>(R"({"wait": 1.5})") == "field wait");
  CHECK(blamed<assorted>(R"({"pair": [1, 1.5]})") == "field pair[1]");
  CHECK(blamed<derived>(R"({"count": 1.5})") == "field count");
  CHECK(blamed<trade>(R"({"rank": 257})") == "field rank");
  CHECK(blamed<trade>(R"({"note": "hold", "way": "hold"})") == "field way");
  CHECK(blamed<trade>(R"({"note": "hold", "rank": 1})") == "accepted");
  CHECK(blamed<trade>(R"({"way": 1})") == "field way");
  CHECK(troupe::json<trade>()(R"({"note": "hold", "way": "buy", "tint": "teal", "rank": 1})").tint == colour::unknown);
}

TEST_CASE("a from_json that converts a number on purpose keeps working") {
  const rating read = troupe::json<rating>()(R"({"share": 0.25, "rounded": 12.3, "liked": true})");
  CHECK(std::tuple{read.percent, read.rounded, read.liked} == std::tuple{25, 12, 1});
  CHECK(blamed<rating>(R"({"share": 0.25, "stars": 5.5})") == "field stars");

  std::string many = "[";
  for (int index = 0; index < 500; ++index) many += R"({"share": 0.25, "liked": true},)";
  CHECK(blamed<std::vector<rating>>(many + "{}]") == "accepted");
  CHECK(blamed<std::vector<rating>>(many + R"({"stars": 0.5}])") == "field [500].stars");
}

TEST_CASE("the JSON checks decode a large value a few times, however many numbers look alike") {
  nlohmann::json items;
  for (int index = 0; index < 2'000; ++index) {
    items["k" + std::to_string(index)] = {{"quantity", index}, {"weight", index + 0.5}, {"shelf", index % 256}};
  }
  counted::calls = 0;
  CHECK(blamed<counted>(items.dump()) == "accepted");
  items["k999"]["quantity"] = 7.5;
  CHECK(blamed<counted>(items.dump()) == "field k999.quantity");
  CHECK(counted::calls < 16);
}

TEMPLATE_TEST_CASE("among numbers that look alike, only the one that does not fit is refused", "", open_row,
                   closed_row) {
  std::mt19937 random{1};
  const auto below = [&](std::size_t limit) { return random() % limit; };
  const std::vector<std::pair<std::string, nlohmann::json>> misfits{
      {"tiny", 256}, {"tiny", -1}, {"count", 2.5}, {"count", true}, {"count", 1LL << 32}, {"count", 1e30}};
  for (int round = 0; round < 300; ++round) {
    nlohmann::json rows;
    for (std::size_t left = 1 + below(12); left > 0; --left) {
      rows.push_back({{"tiny", below(4)},
                      {"count", below(4) + 256 * below(2)},
                      {"real", static_cast<double>(below(16)) / 4},
                      {"ignored", misfits[below(misfits.size())].second}});
    }
    CAPTURE(rows.dump());
    REQUIRE(blamed<std::vector<TestType>>(rows.dump()) == "accepted");
    const std::size_t row = below(rows.size());
    const auto& [name, value] = misfits[below(misfits.size())];
    rows[row][name] = value;
    CAPTURE(value.dump());
    REQUIRE(blamed<std::vector<TestType>>(rows.dump()) == "field [" + std::to_string(row) + "]." + name);
  }
}

TEST_CASE("only whitespace and a byte-order mark may surround JSON") {
  using namespace std::string_literals;
  CHECK(troupe::json<int>()("\xEF\xBB\xBF \t12\r\n") == 12);
  CHECK(error_of<int>("\0\0\0\0\a12"s).starts_with("it begins as a Schema Registry's records do"));
  CHECK(error_of<int>("12\0junk"s) == "byte 3 is NUL; send only the JSON, in UTF-8");
  CHECK_THAT(error_of<int>("12 secret"), ContainsSubstring("line 1") && !ContainsSubstring("12 s"));
}
