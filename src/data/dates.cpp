#include "data/dates.h"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <tuple>

#include "core/errors.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/levels.h"

namespace spinet {
namespace {

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdayNames =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr auto kDateOrders = std::to_array({DateOrder::dmy, DateOrder::mdy, DateOrder::ymd});

struct DateField {
  int value = 0;
  int digits = 0;  ///< 0 for the name of a month.
};

/// A date as it is written, before its fields have a meaning.
struct WrittenDate {
  std::array<DateField, 3> fields;
  std::optional<DateOrder> order;  ///< Where the spelling settles it.
  double seconds = 0;              ///< Since midnight in UTC.
};

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(trim(text)) {}

  std::optional<WrittenDate> scan() {
    if (take_name(kWeekdayNames)) take_any(",. ");
    WrittenDate written;
    if (!take_date(written) || !(rest_.empty() || take_time(written.seconds)) || !rest_.empty()) return std::nullopt;
    return written;
  }

 private:
  static constexpr char lower(char c) { return static_cast<char>(c | 0x20); }

  /// Takes `word` in any letter case.
  bool take(std::string_view word) {
    const auto same = [](char wanted, char c) { return c == wanted || (c >= 'A' && lower(c) == wanted); };
    if (rest_.size() < word.size() || !std::equal(word.begin(), word.end(), rest_.begin(), same)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_any(std::string_view marks) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(marks));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  DateField take_number() {
    DateField number;
    for (; number.digits < 9 && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1)) {
      number = {number.value * 10 + (rest_[0] - '0'), number.digits + 1};
    }
    return number;
  }

  /// The 1-based place of the name that comes next, whole or cut to three letters or more; 0 if none does.
  int take_name(std::span<const std::string_view> names) {
    size_t letters = 0;
    while (letters < rest_.size() && lower(rest_[letters]) >= 'a' && lower(rest_[letters]) <= 'z') ++letters;
    for (size_t i = 0; letters >= 3 && i < names.size(); ++i) {
      if (letters <= names[i].size() && take(names[i].substr(0, letters))) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  std::optional<DateField> take_field() {
    if (const DateField number = take_number(); number.digits > 0) {
      if (!rest_.empty() && rest_[0] >= 'A') std::ignore = take("st") || take("nd") || take("rd") || take("th");
      return number;
    }
    if (const int month = take_name(kMonthNames)) return DateField{.value = month};
    return std::nullopt;
  }

  bool take_date(WrittenDate& written) {
    constexpr std::string_view kSeparators = "-/., ";
    const auto first = take_field();
    if (!first) return false;
    if (first->digits == 8) {
      written = {{{{first->value / 10000, 4}, {first->value / 100 % 100, 2}, {first->value % 100, 2}}}, DateOrder::ymd};
      return true;
    }
    const std::string_view mark = take_any(kSeparators);
    const auto second = take_field();
    if (!second) return false;
    const bool named = first->digits == 0 || second->digits == 0;
    if (rest_.empty()) {  // a month and a year
      written = {{*first, *second, {1, 2}}, DateOrder::ymd};
      if (first->digits != 4) std::swap(written.fields[0], written.fields[1]);
      return written.fields[0].digits == 4 && (named || mark == "-" || mark == "/");
    }
    const std::string_view second_mark = take_any(kSeparators);
    const auto third = take_field();
    if (!third || third->digits == 0) return false;
    written.fields = {*first, *second, *third};
    if (first->digits == 4) {
      written.order = DateOrder::ymd;
    } else if (named) {
      written.order = first->digits == 0 ? DateOrder::mdy : DateOrder::dmy;
    }
    if (named) return true;
    // 1.2.10 is a version, and 1 2 10 a list.
    const bool is_version = mark == "." && first->digits + second->digits + third->digits < 6;
    return mark == second_mark && !is_version && mark != " " && !mark.starts_with(',');
  }

  bool take_time(double& seconds) {
    if (!take("t") && take_any(", ").empty()) return false;
    DateField hour = take_number();
    if (hour.digits == 0 || hour.value > 24 || !take(":")) return false;
    const DateField minute = take_number();
    const DateField second = take(":") ? take_number() : DateField{};
    if (minute.digits != 2 || minute.value > 59 || second.value > 60) return false;
    seconds = minute.value * 60 + second.value;
    if (take(".") || take(",")) {
      const DateField fraction = take_number();
      seconds += fraction.value / std::pow(10.0, fraction.digits);
    }
    take_any(" ");
    if (const bool afternoon = take("pm"); afternoon || take("am")) hour.value = hour.value % 12 + (afternoon ? 12 : 0);
    seconds += hour.value * 3600;
    return rest_.empty() || take_zone(seconds);
  }

  bool take_zone(double& seconds) {
    take_any(" ");
    std::ignore = take("z") || take("utc") || take("gmt");
    const int sign = take("+") ? 1 : -static_cast<int>(take("-"));
    if (sign == 0) return true;
    const DateField offset = take_number();
    const int hours = offset.digits == 4 ? offset.value / 100 : offset.value;
    const int minutes = offset.digits == 4 ? offset.value % 100 : (take(":") ? take_number().value : 0);
    if (offset.digits == 0 || hours > 14 || minutes > 59) return false;
    seconds -= sign * (hours * 3600 + minutes * 60);
    return true;
  }

  std::string_view rest_;
};

std::optional<double> days_since_1970(const WrittenDate& written, DateOrder order) {
  constexpr std::array<std::array<int, 3>, 3> kPlaces{{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}}};  // of year, month and day
  const auto& places = kPlaces[static_cast<size_t>(written.order.value_or(order))];
  const DateField year = written.fields[places[0]];
  const DateField month = written.fields[places[1]];
  const DateField day = written.fields[places[2]];
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 || day.digits > 2) return {};
  const int century = year.digits == 4 ? 0 : (year.value < 69 ? 2000 : 1900);  // as POSIX strptime has it
  const date::year_month_day calendar = date::year(century + year.value) / month.value / day.value;
  if (!calendar.ok()) return {};
  return date::sys_days(calendar).time_since_epoch().count() + written.seconds / 86400;
}

}  // namespace

std::optional<double> parse_date(std::string_view text, std::optional<DateOrder> order) {
  const auto written = DateScanner(text).scan();
  if (!written || !(written->order || order)) return std::nullopt;
  return days_since_1970(*written, order.value_or(DateOrder::ymd));
}

std::string spell_date(double days) {
  constexpr double kFirstDay = -719'528;  // 0000-01-01: a model can draw any number as a date
  constexpr double kLastDay = 2'932'896;  // 9999-12-31
  days = std::fmin(std::fmax(std::floor(days), kFirstDay), kLastDay);
  const date::year_month_day day = date::sys_days(date::days(static_cast<int>(days)));
  return fmt::format("{:04}-{:02}-{:02}", int{day.year()}, unsigned{day.month()}, unsigned{day.day()});
}

bool could_be_date(std::string_view text) {
  const auto written = DateScanner(text).scan();
  return written &&
         std::ranges::any_of(kDateOrders, [&](DateOrder order) { return !!days_since_1970(*written, order); });
}

std::optional<DateOrder> settle_date_order(const Table& table, const Column& column, std::string_view remedy) {
  std::array<size_t, 3> fits{};
  std::mutex mutex;
  parallel_blocks(column.levels.size(), kLevelsPerTask, [&](size_t first, size_t count) {
    std::array<size_t, 3> found{};
    for (const std::string& level : std::span(column.levels).subspan(first, count)) {
      const auto written = DateScanner(level).scan();
      if (!written || written->order) continue;
      for (size_t i = 0; i < 3; ++i) found[i] += days_since_1970(*written, kDateOrders[i]).has_value();
    }
    const std::scoped_lock lock(mutex);
    for (size_t i = 0; i < 3; ++i) fits[i] += found[i];
  });
  // The first of equals wins: a two-digit year in front is so rare that it must fit better than the others.
  const size_t best = std::ranges::max_element(fits) - fits.begin();
  if (fits[best] == 0) return std::nullopt;
  if (best == 0 && fits[0] == fits[1]) {
    const auto differs = [](const std::string& level) {
      return parse_date(level, DateOrder::dmy) != parse_date(level, DateOrder::mdy);
    };
    const auto level = std::ranges::find_if(column.levels, differs);
    if (level == column.levels.end()) return DateOrder::dmy;
    refuse("{}: the dates in column '{}' do not settle whether the day or the month comes first, as in '{}'; {}",
           table.locate(first_row_of(column, level - column.levels.begin())), column.name, *level, remedy);
  }
  return kDateOrders[best];
}

}  // namespace spinet
