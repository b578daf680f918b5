#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spinet {

/// An enumeration with `names_of(E)`: the names of its values, in order.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) {
  names_of(value);
};

/// The name of a value as the command spells it, such as "cross-entropy".
template <NamedEnum E>
std::string_view name_of(E value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

/// One field of an options aggregate, reached by name and as text. Front ends list these and know no defaults.
struct Option {
  std::string name;         ///< As on the command line, without dashes in front: "learning-rate".
  std::string placeholder;  ///< Such as "N" or "sgd|adam"; empty for a flag.
  std::string help;
  std::function<void(std::string_view)> set;  ///< Throws InputError for text that is no value of the field's type.
  std::function<bool()> given;                ///< Whether an optional field, a list, a string or a flag is set.
  std::function<std::string()> text;          ///< What `set` would take to give the field its present value.
};

namespace detail {

void parse(std::string_view text, bool& value);
void parse(std::string_view text, int& value);
void parse(std::string_view text, unsigned long& value);
void parse(std::string_view text, unsigned long long& value);
void parse(std::string_view text, double& value);
void parse(std::string_view text, std::string& value);
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);
std::vector<std::string> split_list(std::string_view text);
std::string join_choices(std::span<const std::string_view> names);

template <NamedEnum E>
void parse(std::string_view text, E& value) {
  value = static_cast<E>(parse_choice(text, names_of(value)));
}

template <class T>
void parse(std::string_view text, std::vector<T>& values) {
  values.clear();
  for (const std::string& item : split_list(text)) parse(item, values.emplace_back());
}

template <class T>
void parse(std::string_view text, std::optional<T>& value) {
  T parsed{};
  parse(text, parsed);
  value = std::move(parsed);
}

std::string spell(double value);
std::string join_list(std::span<const std::string> items);

template <class T>
std::string spell(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "yes" : "no";
  } else if constexpr (NamedEnum<T>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? spell(*value) : std::string();
  } else {
    std::vector<std::string> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(spell(item));
    return join_list(items);
  }
}

template <class T>
bool is_given(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else {
    return value != T{};
  }
}

template <class T>
bool is_given(const std::optional<T>& value) {
  return value.has_value();
}

}  // namespace detail

/// The value of an enumeration that has this name. Throws InputError, listing the names, if none has.
template <NamedEnum E>
E from_name(std::string_view name) {
  return static_cast<E>(detail::parse_choice(name, names_of(E{})));
}

/// Describes `field`, which must outlive the result. Lists are comma-separated; an empty placeholder makes a flag.
template <class T>
Option option(std::string name, std::string placeholder, T& field, std::string help) {
  return {std::move(name),
          std::move(placeholder),
          std::move(help),
          [&field](std::string_view text) { detail::parse(text, field); },
          [&field] { return detail::is_given(field); },
          [&field] { return detail::spell(field); }};
}

/// Describes a field that holds one of an enumeration's names.
template <NamedEnum E>
Option option(std::string name, std::optional<E>& field, std::string help) {
  return option(std::move(name), detail::join_choices(names_of(E{})), field, std::move(help));
}

}  // namespace spinet
