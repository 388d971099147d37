#include "config/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/choice.hpp"

namespace reserve::config {
namespace {

constexpr std::size_t max_yaml_text_bytes = 64 << 20;

/// An error that says where it is already.
struct PlacedError : Error {
    PlacedError(const std::string& place, const std::string& message, std::string hint)
        : Error(ErrorKind::bad_input, place + ": " + message, std::move(hint)) {}
};

class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(const std::string& file_name)
        : root{.place = printable(file_name) + ":1"}, file_name_(printable(file_name)) {}

    std::string place(const YAML::Mark& mark) const {
        return fmt::format("{}:{}", file_name_, mark.line + 1);
    }

    void OnDocumentStart(const YAML::Mark& mark) override {
        if (root.kind != Yaml::Kind::null) refuse(mark, "a second document starts here");
    }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({Yaml::Kind::null, {}, {}, place(mark)}, mark, anchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  const std::string& value) override {
        add({Yaml::Kind::scalar, value, {}, place(mark)}, mark, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) refuse(mark, "an alias refers to itself");
        count_copy(found->second, mark, static_cast<int>(open_.size()));
        add(found->second, mark, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        open(Yaml::Kind::list, mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        open(Yaml::Kind::map, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

    Yaml root;

private:
    struct Open {
        Yaml value;
        YAML::Mark mark;
        YAML::anchor_t anchor;
    };

    [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& message) const {
        throw PlacedError(place(mark), message, {});
    }

    void count(const Yaml& value, const YAML::Mark& mark, int depth) {
        if (depth > max_yaml_depth) {
            refuse(mark, fmt::format("nested over {} levels deep", max_yaml_depth));
        }
        if (++values_ > max_yaml_values ||
            (text_bytes_ += value.text.size()) > max_yaml_text_bytes) {
            refuse(mark, fmt::format("over {} values or {} MiB, with aliases written out",
                                     max_yaml_values, max_yaml_text_bytes >> 20U));
        }
    }

    void count_copy(const Yaml& value, const YAML::Mark& mark, int depth) {
        count(value, mark, depth);
        for (const auto& item : value.items) count_copy(item, mark, depth + 1);
    }

    void open(Yaml::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        open_.push_back({{kind, {}, {}, place(mark)}, mark, anchor});
        count(open_.back().value, mark, static_cast<int>(open_.size()));
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        add(std::move(done.value), done.mark, done.anchor);
    }

    void add(Yaml value, const YAML::Mark& mark, YAML::anchor_t anchor) {
        count(value, mark, 0);
        if (anchor != YAML::NullAnchor) {
            count_copy(value, mark, 0);
            anchors_[anchor] = value;
        }
        if (open_.empty()) {
            root = std::move(value);
        } else {
            open_.back().value.items.push_back(std::move(value));
        }
    }

    std::string file_name_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchors_;
    std::size_t values_ = 0, text_bytes_ = 0;
};

/// Runs `action`, giving an error from it the place of `value` unless it has one.
template <class Action>
void placed_at(const Yaml& value, Action&& action) {
    try {
        action();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        throw PlacedError(value.place, error.what(), error.hint());
    }
}

}  // namespace

Yaml Yaml::parse(const std::string& text, const std::string& file_name) {
    TreeBuilder builder(file_name);
    std::istringstream input(text);
    try {
        YAML::Parser parser(input);
        // On a stray comma yaml-cpp yields empty documents without end.
        for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
            if (documents == max_yaml_depth) throw PlacedError(builder.root.place, "not YAML", {});
        }
    } catch (const YAML::Exception& error) {
        const bool has_tabs = text.starts_with('\t') || text.find("\n\t") != std::string::npos;
        throw PlacedError(builder.place(error.mark), "not valid YAML: " + printable(error.msg),
                          has_tabs ? "Indent with spaces, not tabs."
                                   : "Inside { } or [ ], put a host list in quotes.");
    }
    return std::move(builder.root);
}

void Yaml::refuse(const std::string& message, std::string hint) const {
    throw PlacedError(place, message, std::move(hint));
}

const std::string& Yaml::scalar(std::string_view what) const {
    if (kind == Kind::list || kind == Kind::map)
        refuse(fmt::format("{} must be a single value", what));
    return text;
}

const std::vector<Yaml>& Yaml::list(std::string_view what) const {
    if (kind != Kind::list && kind != Kind::null) refuse(fmt::format("{} must be a list", what));
    return items;
}

Names Yaml::names(std::string_view what) const {
    if (kind == Kind::scalar) return split(text);
    Names result;
    for (const auto& item : list(what)) {
        const auto name = trim(item.scalar(fmt::format("an entry of {}", what)));
        if (!name.empty()) result.emplace_back(name);
    }
    return result;
}

void Yaml::read_fields(const Fields& fields) const {
    if (kind != Kind::map && kind != Kind::null) {
        refuse("expected lines of the form \"key: value\"", "The colon needs a space after it.");
    }
    Names keys;
    for (const auto& field : fields) keys.push_back(field.first);
    std::vector<bool> seen(fields.size());
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
        const Yaml &key = items[i], &value = items[i + 1];
        std::size_t index = 0;
        placed_at(key, [&] { index = choose(trim(key.scalar("a key")), keys, "key"); });
        if (seen[index]) key.refuse(keys[index] + " is given twice");
        seen[index] = true;
        if (value.kind != Kind::null) placed_at(value, [&] { fields[index].second(value); });
    }
}

}  // namespace reserve::config
