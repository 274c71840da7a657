#pragma once

#include "field.hpp"
#include "rdmawatch/base/json.hpp"
#include "rdmawatch/config/config.hpp"

namespace rdmawatch {

// Sections of the config that are read and printed in a file of their own.

void read_fabric(const Field& field, fabric::Settings& settings);
Json fabric_json(const fabric::Settings& settings);
void read_roce(const Field& field, RoceSettings& roce);
Json roce_json(const RoceSettings& roce);
void read_probe(const Field& field, Config& config);
Json probe_json(const Config& config);
std::vector<Field::Key> audit_expectation_keys(Expectation& expected);
void add_audit_expectations(Json& json, const Expectation& expected);

}  // namespace rdmawatch
