#extension GL_EXT_ray_tracing : require
#include "world.glsl"

// A callable shader changes the colour.
struct Surface { vec3 color; vec3 place; vec3 normal; };
