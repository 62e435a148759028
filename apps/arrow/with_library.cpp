// sparsefit-arrow, through Apache Arrow's C++ library: decodes Parquet and Arrow files for sparsefit, which starts it.
// src/io/arrow/arrow_process.hpp describes what the two say to each other.
#include <arrow/array.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>

namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using File = std::shared_ptr<arrow::io::ReadableFile>;

struct Table {
  std::shared_ptr<arrow::Schema> schema;
  std::function<Batch()> next;  ///< null at the end
};

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

void take(void* start, std::size_t bytes) {
  if (std::fread(start, 1, bytes, stdin) != bytes) std::_Exit(0);
}

std::int64_t take_number() {
  std::int64_t number = 0;
  take(&number, sizeof number);
  return number;
}

void put_number(std::int64_t number) { std::fwrite(&number, sizeof number, 1, stdout); }

void put_sized(std::string_view bytes) {
  put_number(std::ssize(bytes));
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

std::string format_of(const arrow::DataType& type) {
  ArrowSchema schema{};
  check(arrow::ExportType(type, &schema));
  std::string format = schema.format;
  schema.release(&schema);
  return format;
}

void put_schema(const arrow::Schema& schema) {
  std::vector<std::string> texts;
  for (const auto& field : schema.fields()) {
    const auto* coded = dynamic_cast<const arrow::DictionaryType*>(field->type().get());
    texts.push_back(field->name());
    texts.push_back(format_of(coded != nullptr ? *coded->value_type() : *field->type()));
    texts.push_back(coded != nullptr ? format_of(*coded) : "");
  }
  put_sized("");
  put_number(schema.num_fields());
  for (const std::string& text : texts) put_sized(text);
}

void put_array(const arrow::ArrayData& array) {
  put_number(array.length);
  put_number(array.GetNullCount());
  put_number(array.offset);
  put_number(std::ssize(array.buffers));
  for (const auto& buffer : array.buffers) put_sized(buffer ? std::string_view(*buffer) : "");
}

void put_batch(const Batch& batch, int count) {
  for (int place = 0; batch && place < count; ++place) check(batch->column(place)->ValidateFull());
  put_sized("");
  put_number(batch ? batch->num_rows() : -1);
  for (int place = 0; batch && place < count; ++place) {
    const std::shared_ptr<arrow::ArrayData> array = batch->column_data(place);
    put_array(*array);
    if (array->dictionary) put_array(*array->dictionary);
  }
}

Table read_parquet(const File& file, std::vector<int> places, std::int64_t rows) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(1 << 16);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties columns(/*use_threads=*/false);
  columns.set_batch_size(rows);
  columns.set_pre_buffer(false);
  columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file, pages));
  const std::shared_ptr reader = checked(builder.properties(columns)->Build());
  Table table;
  check(reader->GetSchema(&table.schema));
  for (int& place : places) place = reader->manifest().schema_fields.at(static_cast<std::size_t>(place)).column_index;
  std::vector<int> groups;
  while (std::ssize(groups) < reader->num_row_groups()) groups.push_back(static_cast<int>(groups.size()));
  const std::shared_ptr batches = checked(reader->GetRecordBatchReader(groups, places));
  table.next = [both = std::pair(reader, batches)] { return checked(both.second->Next()); };
  return table;
}

Table read_arrow(const File& file, const std::vector<int>& places, bool is_stream) {
  using arrow::ipc::RecordBatchFileReader, arrow::ipc::RecordBatchStreamReader;
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  options.included_fields = places;
  if (is_stream) {
    const auto schema = checked(RecordBatchStreamReader::Open(file))->schema();
    check(file->Seek(0));
    return {schema,
            [reader = checked(RecordBatchStreamReader::Open(file, options))] { return checked(reader->Next()); }};
  }
  return {checked(RecordBatchFileReader::Open(file))->schema(),
          [reader = checked(RecordBatchFileReader::Open(file, options)), index = 0]() mutable {
            return index < reader->num_record_batches() ? checked(reader->ReadRecordBatch(index++)) : nullptr;
          }};
}

Table read_file(const std::string& path, const std::vector<int>& places, std::int64_t rows) {
  const File file = checked(arrow::io::ReadableFile::Open(path));
  const std::string head = checked(file->Read(4))->ToString();
  check(file->Seek(0));
  return head == "PAR1" ? read_parquet(file, places, rows) : read_arrow(file, places, head == "\xff\xff\xff\xff");
}

}  // namespace

int main() {
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 1);  // Arrow's own allocator would keep freed memory
  put_sized("sparsefit-arrow 1");
  Table table;
  std::vector<int> places;
  while (std::fflush(stdout) == 0) {
    try {
      if (const std::int64_t rows = take_number(); rows > 0) {
        std::string path(static_cast<std::size_t>(take_number()), '\0');
        take(path.data(), path.size());
        places.resize(static_cast<std::size_t>(take_number()));
        for (int& place : places) place = static_cast<int>(take_number());
        table = read_file(path, places, rows);
        put_schema(*table.schema);
      } else {
        put_batch(table.next(), static_cast<int>(places.size()));
      }
    } catch (const std::exception& error) {
      put_sized(*error.what() == '\0' ? "an unknown error" : error.what());
    }
  }
}
