#extension GL_EXT_ray_tracing : require
#include "world.glsl"

// A shader adds to the light, and gives the next ray and the share of its light that reaches the eye.
struct Path { vec3 light; vec3 share; vec3 origin; vec3 direction; uint seed; };
