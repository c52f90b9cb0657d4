// Obstacles on a device, for the queries of panels.cl.
//
// Triangles are sent once, or at each key if they bend. In a step only the poses go there, and the loads come back.
#pragma once

#include "compute/device.h"
#include "solvers/rigid/obstacles.h"
#include "solvers/rigid/panel_physics.h"

typedef struct DevicePanels {
    Context *ctx;
    Obstacles *obstacles;
    float unit; // about the mass of a particle, kg
    ARRAY(PanelPiece) pieces;
    ARRAY(TreeNode) nodes;
    ARRAY(PanelCorners) faces;
    ARRAY(int64_t) sums; // the report, as last read
    uint32_t piece_count;
    double key;      // at which the shapes were sent
    bool changes;    // some shape does, from key to key
    bool has_free;   // parts
    size_t renewals; // of the shapes
    Buffer *sent_pieces, *sent_nodes, *sent_faces, *report;
} DevicePanels;

// Failures are in the stock's context. Close it all the same.
void panels_open(Stock *stock, Obstacles *obstacles, float unit, DevicePanels *panels);
void panels_close(DevicePanels *panels);
void panels_follow(DevicePanels *panels); // after the obstacles have moved
// Waits for the kernels, and takes their report. The device's copy is then zero.
bool panels_read(DevicePanels *panels, uint32_t news[NEWS_WORDS]);
// In that report.
Shove panels_shove_on(const DevicePanels *panels, size_t part);
float panels_mass_on(const DevicePanels *panels, size_t part);
void panels_hand_over(const DevicePanels *panels); // its shoves, to the obstacles

#define ON_PANELS_POSED(p, pieces)                                                                                     \
    ON(pieces), ON((p).sent_nodes), ON((p).sent_faces), BY((p).piece_count), ON((p).report)
#define ON_PANELS(p) ON_PANELS_POSED(p, (p).sent_pieces)
