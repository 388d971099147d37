#pragma once

// For headers that only name Json. The whole of nlohmann/json is slow to compile, but some
// distributions install it as one file.
#if __has_include(<nlohmann/json_fwd.hpp>)
#include <nlohmann/json_fwd.hpp>
#else
#include <nlohmann/json.hpp>
#endif

namespace reserve::output {

/// An object keeps its fields in the order in which they were added.
#ifndef RESERVE_JSON_LACKS_ORDERED_MAP
using Json = nlohmann::ordered_json;
#else
// nlohmann/json has its ordered map from 3.9, and EL8 has 3.6.1. This is as much of one as we use.
template <class Key, class Value, class...>
struct OrderedMap : std::vector<std::pair<Key, Value> > {
    using std::vector<std::pair<Key, Value> >::vector;
    using key_type = Key;
    using mapped_type = Value;

    auto find(const Key& key) {
        auto field = this->begin();
        while (field != this->end() && field->first != key) ++field;
        return field;
    }
    Value& at(const Key& key) { return this->vector::at(find(key) - this->begin()).second; }
    Value& operator[](const Key& key) {
        return (find(key) != this->end() ? *find(key) : this->emplace_back(key, Value())).second;
    }
    void emplace(const Key& key, Value&& value) { (*this)[key] = std::move(value); }
};
using Json = nlohmann::basic_json<OrderedMap>;
#endif

}  // namespace reserve::output
