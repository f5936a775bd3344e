const uint GROUP = 32;

struct Meshlet { vec4 ball; vec4 cone; uint vertex_count; uint triangle_count; uint vertices[64]; uint triangles[98]; };
layout(binding = 1) readonly buffer Seeds { vec4 seeds[]; };
layout(binding = 2) readonly buffer Meshlets { Meshlet meshlets[]; };

struct Task { uint object; uint meshlets[GROUP]; };
taskPayloadSharedEXT Task task;

struct Object { vec3 centre; float scale; vec4 turn; };

Object object(uint id) {
    vec4 where = seeds[2 * id];
    vec3 centre = (where.xyz - vec3(0.5, 0.3, 0.5)) * vec3(40.0, 6.0, 40.0) - vec3(8.0, 0.0, 5.0);
    return Object(centre, 1.0 + where.w, normalize(seeds[2 * id + 1] - 0.5));
}

vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
