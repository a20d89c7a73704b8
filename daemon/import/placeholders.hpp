#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace daysync::datax {

// Replaces each $name and ${name}, and each #{name} and {{ name }} of the tools that wrap DataX, for which
// `replacement` gives a text. Throws JobError if the result passes the size limit of a file.
std::string replace_placeholders(
    std::string_view text,
    const std::function<std::optional<std::string>(std::string_view name)>& replacement);

bool has_placeholder(std::string_view text);

// The built-in parameter that a scheduler's own placeholder stands for.
std::optional<std::string> built_in_for(std::string_view placeholder);

// The built-in parameter, or else the name under `params`.
std::string param_name_for(std::string_view placeholder);

// Letters, digits and underscores, for names that are made from users' text. May be empty.
std::string identifier_from(std::string_view text);

}  // namespace daysync::datax
