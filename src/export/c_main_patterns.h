#pragma once

#include <string_view>

// The C of the program that --main adds, as patterns for CSource::fill.
namespace spinet::graph {

inline constexpr std::string_view kCsvReader = R"C(
/* ---- The program: CSV in, CSV out. ---- */
#include <stdio.h>
#include <stdlib.h>

typedef struct @_csv {
  FILE *file;
  long line;
  int count, separator; /* cells in this row; 0 until the first row has shown it */
  char warned[$cells];  /* of an unseen category, for each column */
  char *cells[$cells];
  char text[$bytes];
} @_csv;

@@_STATIC inline void @_fail(const @_csv *csv, const char *cause, const char *text) {
  fprintf(stderr, "line %ld: %s%s\n", csv->line, cause, text);
  exit(2);
}

/* Splits the next row, as RFC 4180 has it. Returns 0 at the end of the file. */
@@_STATIC inline int @_read_row(@_csv *csv) {
  size_t size = 0;
  int quoted = 0, c = getc(csv->file); /* the quote that is open */
  if (c == EOF) return 0;
  csv->cells[0] = csv->text;
  csv->count = 1;
  for (++csv->line; c != EOF && (quoted || (c != '\n' && c != '\r')); c = getc(csv->file)) {
    if (size + 2 > sizeof csv->text || csv->count == $cells) @_fail(csv, "the row is too long", "");
    if (!quoted && csv->separator == 0 && c != 0 && strchr($separators, c) != NULL) csv->separator = c;
    csv->text[size] = 0;
    if (quoted && c == quoted) {
      if ((c = getc(csv->file)) == quoted) csv->text[size++] = (char)c;
      else quoted = 0, ungetc(c, csv->file);
    } else if (!quoted && c != 0 && (c == $quote || (c == '"' && ($quote != 0 || csv->separator == ','))) &&
               csv->cells[csv->count - 1][strspn(csv->cells[csv->count - 1], " ")] == 0) {
      quoted = c;
    } else if (!quoted && c == csv->separator) {
      csv->cells[csv->count++] = csv->text + ++size;
    } else {
      csv->text[size++] = (char)c;
      csv->line += c == '\n';
      if (csv->line == 1 && size == 3 && memcmp(csv->text, "\357\273\277", 3) == 0) size = 0;
    }
  }
  if (c == '\r' && (c = getc(csv->file)) != '\n') ungetc(c, csv->file);
  if (quoted) @_fail(csv, "a quote is never closed", "");
  if (csv->separator == 0 && size > 0) csv->separator = $separator;
  csv->text[size] = 0;
  for (int i = 0; i < csv->count; ++i) {
    const char *start = csv->cells[i];
    const size_t length = @_trim(&start);
    csv->cells[i] += start - csv->cells[i];
    csv->cells[i][length] = 0;
  }
  return 1;
}

@@_STATIC inline int @_is_empty_row(const @_csv *csv) {
  int filled = 0;
  for (int i = 0; i < csv->count; ++i) filled += csv->cells[i][0] != 0;
  return filled == 0;
}

/* An exact name wins; else the one that differs only in letter case. */
@@_STATIC inline int @_column(const @_csv *csv, const char *name) {
  int found = -1, alike = 0;
  for (int i = 0; i < csv->count; ++i) {
    if (strcmp(csv->cells[i], name) == 0) return i;
    if (@_which(&name, 1, csv->cells[i]) == 0 && alike++ == 0) found = i;
  }
  return alike == 1 ? found : -1;
}

/* Also as spreadsheets write it: with a currency sign, thousands marks, a percent sign or brackets. */
@@_STATIC inline double @_number(const @_csv *csv, const char *cell, int lenient) {
  const int as_trained = csv->separator == $separator, decimal = as_trained ? $decimal : '.';
  const size_t length = strlen(cell);
  const int bracketed = length > 2 && cell[0] == '(' && cell[length - 1] == ')';
  const char *const first = cell + strcspn(cell, "0123456789"); /* 0.125 and 1500.125 have no groups of digits */
  const int grouped = $thousands != decimal && *first != '0' && strspn(first, "0123456789") <= 3;
  double factor = bracketed ? -1 : 1;
  char plain[400], *end;
  size_t size = 0;
  if (@_is_missing(cell)) return (double)NAN;
  for (const char *c = cell + bracketed; c < cell + length - bracketed && size + 1 < sizeof plain; ++c) {
    if (strncmp(c, "\342\202\254", 3) == 0 || strncmp(c, "\302\243", 2) == 0) c += *c == '\342' ? 2 : 1;
    else if (*c == '%' && c[1] == 0) factor *= 100;
    else if (grouped && *c == $thousands && strspn(c + 1, "0123456789") == 3 && size > 0) continue;
    else if (*c != '$') plain[size++] = *c == decimal ? '.' : *c;
  }
  plain[size] = 0;
  const double value = strtod(plain, &end);
  if (end > plain && end[strspn(end, " ")] == 0 && strpbrk(plain, "xX") == NULL) return value / factor;
  if (!lenient) @_fail(csv, "expected a number, got ", cell);
  return (double)NAN;
}

/* The same, but refuses another currency than training's `sign`, if that had one. */
@@_STATIC inline double @_amount(const @_csv *csv, const char *cell, const char *sign, int lenient) {
  const double value = @_number(csv, cell, lenient);
  if (*sign != 0 && !isnan(value) && strpbrk(cell, "$\342\302") != NULL && strstr(cell, sign) == NULL) {
    @_fail(csv, "expected the currency of the training file, got ", cell);
  }
  return value;
}

/* The fewest digits that read back as the same value. */
@@_STATIC inline void @_print(const char *before, double value, int is_float) {
  char text[32];
  for (int digits = is_float ? 6 : 15; digits <= 17; ++digits) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if (is_float ? (double)strtof(text, NULL) == value : strtod(text, NULL) == value) break;
  }
  printf("%s%s", before, text);
}
)C";

inline constexpr std::string_view kCategorySpeller = R"C(
/* A category that is a number may be spelt in another way: 1.0 for 1. A column's first unseen value is reported. */
@@_STATIC inline const char *@_spelling(@_csv *csv, int column, const @_key *keys, size_t count) {
  const char *cell = csv->cells[column], *found = cell;
  if (@_find(keys, count, cell, strlen(cell)) >= 0 || @_is_missing(cell)) return cell;
  char *end;
  const double value = strtod(cell, &end);
  const int is_number = *end == 0 && fabs(value) < 9e15;
  int alike = 0;
  for (size_t i = 0; is_number && i < count; ++i) {
    if (strtod(keys[i].text, &end) == value && *end == 0 && alike++ == 0) found = keys[i].text;
  }
  if (alike == 1) return found;
  if (!csv->warned[column]) {
    fprintf(stderr, "line %ld: column %d has a value that the model does not know: %.60s\n", csv->line, column + 1, cell);
  }
  csv->warned[column] = 1;
  return cell;
}
)C";

inline constexpr std::string_view kDateReader = R"C(
/* Seconds since midnight in UTC, from a text such as "T14:30:00+02:00" or " 2:30 PM". */
@@_STATIC inline double @_seconds(const char *text) {
  static const char *const halves[] = {"am", "pm"}, *const zones[] = {"", "z", "utc", "gmt"};
  char half[3] = {0, 0, 0}, *rest;
  if (*text == 0) return 0;
  long hour = strtol(text + strspn(text, "Tt, "), &rest, 10);
  if (*rest != ':' || hour < 0 || hour > 24) return (double)NAN;
  const long minute = strtol(rest + 1, &rest, 10);
  double seconds = *rest == ':' ? strtod(rest + 1, &rest) : 0;
  if (minute < 0 || minute > 59 || !(seconds >= 0 && seconds < 61)) return (double)NAN;
  rest += strspn(rest, " ");
  if (rest[0] != 0) memcpy(half, rest, 2);
  if (@_which(halves, 2, half) >= 0) {
    hour = hour % 12 + 12 * @_which(halves, 2, half);
    rest += 2 + strspn(rest + 2, " ");
  }
  seconds += (double)(hour * 3600 + minute * 60);
  if (*rest != '+' && *rest != '-') return @_which(zones, 4, rest) >= 0 ? seconds : (double)NAN;
  const int sign = *rest == '+' ? 1 : -1, compact = strspn(rest + 1, "0123456789") == 4;
  long offset = strtol(rest + 1, &rest, 10);
  if (offset < 0 || offset > 1459) return (double)NAN;
  offset = compact ? offset / 100 * 60 + offset % 100 : offset * 60 + (*rest == ':' ? strtol(rest + 1, &rest, 10) % 60 : 0);
  return *rest == 0 ? seconds - (double)(sign * offset * 60) : (double)NAN;
}

/* Days since 1970. `order` is "dmy", "mdy", "ymd" or NULL, and matters only where the spelling leaves it open. */
@@_STATIC inline double @_date(const @_csv *csv, const char *cell, const char *order, int lenient) {
  static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec", weekdays[] = "montuewedthufrisatsun";
  static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const char *const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", *text = cell;
  long field[3] = {0, 0, 1};
  size_t digits[3] = {0, 0, 1}, count = 0;
  if (@_is_missing(cell)) return (double)NAN;
  while (count < 3 && *(text += strspn(text, "-/., ")) != 0) {
    if ((digits[count] = strspn(text, "0123456789")) > 0) {
      field[count] = strtol(text, NULL, 10);
      text += digits[count];
      if (digits[count++] == 8) break;
      if (strspn(text, "stndrh") == 2) text += 2;
      continue;
    }
    if (strspn(text, letters) < 3) break;
    const char name[] = {@_lower(text[0]), @_lower(text[1]), @_lower(text[2]), 0}, *month = strstr(months, name);
    if (month != NULL && (month - months) % 3 == 0) field[count++] = (long)(month - months) / 3 + 1;
    else if (strstr(weekdays, name) == NULL) break;
    text += strspn(text, letters);
  }
  if (count == 1 && digits[0] == 8) {
    field[2] = field[0] % 100, field[1] = field[0] / 100 % 100, field[0] /= 10000;
    digits[0] = 4, count = 3;
  }
  if (digits[0] == 4) order = "ymd";
  else if (count == 2) order = digits[1] == 4 ? "myd" : NULL;
  else if (digits[0] == 0 || digits[1] == 0) order = digits[0] == 0 ? "mdy" : "dmy";
  if (order != NULL && count >= 2) {
    const size_t places = digits[strcspn(order, "y")];
    const long month = field[strcspn(order, "m")], day = field[strcspn(order, "d")];
    long year = field[strcspn(order, "y")];
    if (places == 2) year += year < 69 ? 2000 : 1900;
    const int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    const double seconds = @_seconds(text);
    if ((places == 2 || places == 4) && month >= 1 && month <= 12 && day >= 1 &&
        day <= lengths[month - 1] + (leap && month == 2) && @_finite(seconds)) {
      year -= month < 3; /* counted from March, a year ends with its leap day */
      const long days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day;
      return (double)(days - 719469) + seconds / 86400;
    }
  }
  if (!lenient) @_fail(csv, "expected a date such as 2024-03-31, got ", cell);
  return (double)NAN;
}
)C";

/// The training file had no header, so this one need not have one, and may lack the targets.
inline constexpr std::string_view kPlaceByPosition = R"C(
  for (int i = 0; i < $count; ++i) at[i] = csv.count == $width ? $places[i] : $untargeted[i];
  if (csv.count != $width && csv.count != $fewer) @_fail(&csv, "expected $width cells in a row, or $fewer", "");
  int pending = csv.count < 4; /* a row that only numbers the columns is a header */
  for (int i = 0; i < csv.count; ++i) pending |= strtod(csv.cells[i], NULL) != i + 1;)C";

inline constexpr std::string_view kPlaceByName = R"C(
  int pending = 0;
  for (int i = 0; i < $count; ++i) {
    if ((at[i] = @_column(&csv, $names[i])) < 0) @_fail(&csv, "the header lacks the column ", $names[i]);
  })C";

/// The values have no names, so a header is optional: a first row that has words, or that numbers the columns.
inline constexpr std::string_view kPlaceInOrder = R"C(
  int taken = 0, words = 0, from_zero = 0, from_one = 0;
  for (int i = 0; i < csv.count; ++i) {
    char *end;
    const double value = strtod(csv.cells[i], &end);
    words += *end != 0 && !@_is_missing(csv.cells[i]);
    from_zero += value == i;
    from_one += value == i + 1;
    if (@_which($names, $targets, csv.cells[i]) < 0 && taken++ < $count) at[taken - 1] = i;
  }
  if (taken != $count) @_fail(&csv, "expected $count columns, apart from a target that a header names", "");
  int pending = words == 0 && (csv.count < 4 || (from_zero < csv.count && from_one < csv.count));)C";

inline constexpr std::string_view kMainPattern = R"C(
@@_STATIC inline void @_answer(@_csv *csv, const int *at, int proba) {$row
$answer
  printf("\n");
}

int main(int argc, char **argv) {
  @_csv csv;
  int at[$count] = {0}, proba = 0;
  memset(csv.warned, 0, sizeof csv.warned);
  csv.file = stdin;
  csv.line = csv.separator = 0;
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "--proba") == 0 && $classifies) {
      proba = 1;
    } else if (strcmp(argv[i], "-") != 0 && (csv.file != stdin || (csv.file = fopen(argv[i], "rb")) == NULL)) {
      fprintf(stderr, "cannot read %s\nusage: %s$flags [ROWS.csv]\n", argv[i], argv[0]);
      return 2;
    }
  }
  do {
    if (!@_read_row(&csv)) @_fail(&csv, "the input is empty", "");
  } while (@_is_empty_row(&csv));
  const int width = csv.count;$place

  for (int j = 0; j < (proba ? $columns : $answers); ++j) printf("%s%s", j > 0 ? "," : "", $header[j]);
  printf("\n");
  for (long gaps = 0; pending || @_read_row(&csv); pending = 0) {
    if (@_is_empty_row(&csv)) {
      gaps += width == 1; /* in a lone column, an empty line above a filled one is a missing value */
      continue;
    }
    if (csv.count != width) @_fail(&csv, "the row has more or fewer cells than the first", "");
    char *const first = csv.cells[0];
    for (csv.cells[0] += strlen(first); gaps > 0; --gaps) @_answer(&csv, at, proba);
    csv.cells[0] = first;
    @_answer(&csv, at, proba);
  }
  return ferror(csv.file) || fflush(stdout) != 0 || ferror(stdout);
}
)C";

}  // namespace spinet::graph
