// The pull of all bodies on each. A body is its position and its mass.
kernel void nbody(global float4 *pulls, global const float4 *bodies, int count) {
    float3 own = bodies[get_global_id(0)].xyz, pull = 0;
    for (int i = 0; i < count; i++) {
        float3 way = bodies[i].xyz - own;
        float nearness = rsqrt(dot(way, way) + 0.01f);
        pull += way * (bodies[i].w * nearness * nearness * nearness);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}
