#pragma once

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/outputs/families.hpp"

// The parts of an exposition that have files of their own. `labels` name the device.
namespace rdmawatch {

void add_hardware_metrics(Families& families, const Device& device, const Labels& labels, MonoTime now);
void add_node_exporter_metrics(Families& families, const Device& device, const Labels& labels, MonoTime now);

void add_audit_metrics(Families& families, const RuleContext& context, const PortView& view,
                       const Labels& labels);
void add_workload_metrics(Families& families, const WorkloadLog& workloads, MonoTime now);
void add_probe_metrics(Families& families, const NodeHealth& health, MonoTime now);

}  // namespace rdmawatch
