#pragma once

#include "rdmawatch/simulation/simulated_node.hpp"

// Healthy machines of the shapes that docs/hardware.md describes.
namespace rdmawatch::machines {

using Builder = void (*)(SimulatedNode&);

// Four InfiniBand ports (mlx5_0 to mlx5_3) and four RoCE ports.
void plain(SimulatedNode& node);
// Rails mlx5_0 to mlx5_7, two to a PCIe switch; mlx5_8 for storage; and mlx5_9 and mlx5_10, of which the
// first carries TCP and the second has no cable.
void ndr_node(SimulatedNode& node);
// Cards mlx5_0 to mlx5_7 in switchdev mode, with cables on ports 3, 6, 9 and 12. Their virtual functions are
// mlx5_8 to mlx5_15, and the NVSwitch bridges mlx5_16 to mlx5_19.
void b300(SimulatedNode& node);
// Rails mlx5_0 to mlx5_7, each with a sub-device of four planes.
void xdr_node(SimulatedNode& node);
// One cable, and a PCIe link to each socket: mlx5_0 and mlx5_1.
void socket_direct(SimulatedNode& node);
// InfiniBand functions mlx5_ib0 to mlx5_ib7, and the front end mlx5_an0.
void cloud_guest(SimulatedNode& node);
// rdmap16s0, rdmap32s0, rdmap48s0 and rdmap64s0.
void efa_guest(SimulatedNode& node);

}  // namespace rdmawatch::machines
