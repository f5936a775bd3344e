// A short kernel with as many kinds of instruction as it can hold, to be damaged.
typedef struct { int count; float weights[3]; char tag; } Settings;
constant char *constant names[] = {"a", "bc"};
global int total = 3;

static float weigh(Settings settings, float *extra, int i) { return settings.weights[i % 3] + *extra; }

kernel void k(global float *out, constant uchar *in, local float *shared, Settings settings, short4 bias) {
    size_t i = get_global_id(0);
    float own[4] = {0}, whole, *places[2] = {out + i, own};
    if (i & 1) goto middle;
    for (settings.tag &= 3; settings.tag > 0; settings.tag--) {
        own[settings.tag] += weigh(settings, places[i >> 1 & 1], settings.tag);
middle:
        own[0] = fract(own[1] + vload_half(i, (constant half *)in), &whole) + cbrt(whole);
        settings.tag &= 3;
    }
    event_t event = async_work_group_copy(shared, out, 8, 0);
    wait_group_events(1, &event);
    uchar4 bytes = shuffle(add_sat(vload4(i, in), (uchar4)bias.y), (uchar4)(3, i, 1, 0));
    atomic_add(&total, convert_int_sat_rte(own[i & 3]) + (size_t)places[0]);
    printf("%s %v4hd", names[i & 1], bias);
    out[i] = work_group_scan_inclusive_add(shared[i & 7]) + ldexp(length((float2)(bytes.x, bytes.y)), bytes.z);
}
