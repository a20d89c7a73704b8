#include "connectors/sqlite/cell_form.hpp"

#include "core/data/value_text.hpp"

namespace daysync::sqlite {
namespace {

ValueConverter converter_to(TypeKind kind) {
  return {{}, {.kind = kind, .holds_nan = false}, {}, {}};
}

// A column that may lose its affinity refuses nothing: the draft takes that away instead.
bool may_refuse(const ColumnType& type) {
  const Affinity affinity = affinity_of(type.declared);
  if (affinity == Affinity::none || loosened(type)) return false;
  return type.kind == TypeKind::any ||
         (affinity != Affinity::text && (type.kind == TypeKind::decimal || type.kind == TypeKind::json));
}

}  // namespace

CellForm::CellForm(const ColumnType& type)
    : kind_(type.kind),
      affinity_(affinity_of(type.declared)),
      to_integer_(converter_to(TypeKind::int64)),
      to_real_(converter_to(TypeKind::float64)) {}

std::optional<Value> CellForm::stored(Value value, RowBatch& keeper) {
  switch (value.kind()) {
    case ValueKind::null:
      return value;
    case ValueKind::boolean:
      value = Value::of_number(ValueKind::integer, value.number());
      break;
    case ValueKind::float32:
      value = Value::of_real(ValueKind::float64, value.real());
      break;
    case ValueKind::decimal:
      if (affinity_ == Affinity::numeric) return as_number(value);
      value = Value::of_bytes(ValueKind::text, value.bytes());
      break;
    case ValueKind::date:
    case ValueKind::timestamp:
    case ValueKind::instant:
    case ValueKind::duration:
      spelling_.clear();
      append_text(spelling_, value);
      return keeper.keep(ValueKind::text, spelling_);
    default:
      break;
  }
  if (!alters(affinity_, value)) return value;
  // JSON that is a bare number reads back as the same text, if it is a plain integer.
  const bool kept = kind_ == TypeKind::json && is_plain_integer(value);
  return kept ? std::optional(value) : std::nullopt;
}

// SQLite's own conversion of text may be off by a digit, so it is given the number.
std::optional<Value> CellForm::as_number(Value decimal) {
  Converted number = to_integer_.convert(decimal);
  if (number.failed()) number = to_real_.convert(decimal);
  return number.failed() ? std::nullopt : std::optional(number.value);
}

std::string_view CellForm::remedy() const {
  return kind_ == TypeKind::decimal ? "declare the column DECIMAL_TEXT" : "declare the column TEXT";
}

StoredForm stored_form(const ColumnType& type) {
  if (!may_refuse(type)) return {};
  return [form = CellForm(type)](RowBatch& rows, std::size_t column, const RefuseValue& refuse) mutable {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!form.stored(rows.row(row)[column], rows)) refuse(row, CellForm::fault, form.remedy());
    }
  };
}

}  // namespace daysync::sqlite
