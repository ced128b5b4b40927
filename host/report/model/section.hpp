// What a report says, before it is laid out for a terminal, as Markdown or as a page. The strings
// are raw: each format makes them safe in its own way.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace gpuhost::report {

enum class Tone { plain, faint, strong, good, warning, bad };

struct Text {
  std::string text = {};
  Tone tone = Tone::plain;
};

// What becomes of a column where the table is too wide.
enum class Role {
  key,     // tells the rows apart, so each part of a split table repeats it
  figure,  // may move to a later part
  spare,   // is left out
};

struct Column {
  std::string title;
  Role role = Role::figure;
  bool right_aligned = true;
};

struct TableRow {
  std::vector<Text> cells;
  std::vector<Text> remarks = {};  // shown under the row
  bool starts_group = false;
};

struct Table {
  std::vector<Column> columns;  // the keys come first
  std::vector<TableRow> rows;

  // Adds a column with a cell for each row, unless all are empty.
  void add(Column column, std::vector<Text> cells) {
    if (std::ranges::all_of(cells, [](const Text& cell) { return cell.text.empty(); })) return;
    columns.push_back(std::move(column));
    rows.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) rows[i].cells.push_back(std::move(cells[i]));
  }
};

struct Item {
  Text title;
  std::vector<Text> lines = {};
  std::string case_id = {}, finding_code = {};  // what it is about, for a format that has links
};

// The parts are shown in this order, and any may be empty.
struct Section {
  std::string title = {};
  std::string facts = {};
  std::string note = {};
  std::vector<Item> items = {};
  Table table = {};
  std::vector<std::string> footnotes = {};
};

}  // namespace gpuhost::report
