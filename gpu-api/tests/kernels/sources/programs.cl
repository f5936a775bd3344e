// Kernels of many shapes with one signature and exact results. Each runs 128 work-items in groups of 32, with 1,024
// random words in `in`, as many zeros in `out`, and 64 words in `scratch`.
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, local uint *scratch, int n)
#define ID ((uint)get_global_id(0))

KERNEL(loops_with_many_exits) {
    uint x = in[ID], sum = 0;
    for (int i = 0; i < n; i++) {
        if ((x >> i & 7) == 0) continue;
        for (uint j = x & 15; j < 40; j += 3) {
            if (j * i == 77) goto done;
            if (j + i > 37) break;
            sum += j ^ i;
            if (sum % 97 == 0) { out[ID + 128] = sum; return; }
        }
        do sum = sum * 3 + 1; while (sum & 4 && sum < 1000);
    }
    sum ^= 0x5555;
done:
    out[ID] = sum;
}

KERNEL(irreducible) {
    uint x = in[ID], steps = 0;
    if (x & 1) goto second;
    if (x & 2) goto third;
first:
    x = x * 3 + 1;
    if (++steps > n) goto end;
second:
    x ^= x >> 3;
    if (x & 8) { steps++; goto third; }
    if (x & 16) goto first;
third:
    x += steps;
    if (++steps <= n) { if (x & 32) goto second; else goto first; }
end:
    out[ID] = x + steps;
}

KERNEL(duffs_device) {
    uint count = in[ID] % 13 + 1, rounds = (count + 3) / 4, sum = 0;
    global const uint *from = in + ID;
    switch (count - (rounds - 1) * 4) {
        default: do { sum += *from++;
        case 3: sum ^= *from++;
        case 2: sum -= *from++;
        case 1: sum = sum * 5 + *from++;
        } while (--rounds);
    }
    out[ID] = sum;
}

typedef struct { char tag; short3 corner; long weight; uchar bytes[5]; } Item;
typedef struct __attribute__((packed)) { char a; int b; short c; long d; } Tight;

static Item changed(Item item, uint by) {
    item.bytes[by % 5] += by;
    item.corner.yz += (short)by;
    return item;
}

KERNEL(structs_and_private_arrays) {
    uint x = in[ID];
    Item items[3] = {{1, (short3)(2, 3, 4), 5, {6, 7, 8, 9, 10}}};
    for (int i = 1; i < 3; i++) items[i] = changed(items[i - 1], x >> 4 * i);
    Item picked = items[x % 3];
    Tight tight[2] = {{x, x * 3, x >> 3, (long)x << 9}, {7, 8, 9, 10}};
    tight[x >> 5 & 1].b += n;
    ((global Tight *)(out + 512))[ID] = tight[x & 1];
    union { uint words[4]; uchar bytes[16]; ushort shorts[8]; } mixed = {{x, ~x, x * x, n}};
    mixed.bytes[x % 16] = 99;
    out[ID] = picked.bytes[x % 5] + picked.corner.z + picked.weight + items[0].corner.y + sizeof(Item) + sizeof(Tight);
    out[ID + 128] = mixed.shorts[x >> 8 & 7] + as_uint(vload4(0, mixed.bytes + x % 12));
}

constant uint primes[] = {2, 3, 5, 7, 11, 13};
constant char *constant names[] = {"one", "three", "eleven"};
constant struct { char small; double large; } pairs[2] = {{1, 1e9}, {2, 2e9}};

KERNEL(constant_tables) {
    uint x = in[ID], length = 0;
    for (constant char *letter = names[x % 3]; *letter; letter++) length = length * 31 + *letter;
    out[ID] = primes[x % 6] + primes[2] + length + pairs[x & 1].small + (uint)pairs[x >> 1 & 1].large;
}

typedef struct Node { struct Node *next; uint value; } Node;
typedef struct { global const uint *from; local uint *through; } Route;

static void swap(uint **x, uint **y) { uint *old = *x; *x = *y; *y = old; }

KERNEL(pointers_in_memory) {
    uint x = in[ID], sum = 0, first[2] = {1, 2}, second[2] = {3, 4}, *p = first, *q = second;
    Node nodes[4];
    for (int i = 0; i < 4; i++) nodes[i] = (Node){i < 3 ? &nodes[i + 1] : 0, x >> i};
    for (Node *node = nodes + x % 4; node; node = node->next) sum += node->value;
    if (x & 16) swap(&p, &q);
    p[1] += q[0];
    Route routes[2] = {{in + 5, scratch}, {out + 1000, scratch + 32}};
    Route route = routes[x >> 7 & 1];
    route.through[get_local_id(0)] = *route.from;
    size_t address = (size_t)(in + ID) + 4 * (x & 7);
    for (global const uint *back = in + 3; back >= in; back--) sum += *back;
    out[ID] = sum + first[1] * second[1] + route.through[get_local_id(0)] + *(global uint *)address;
    out[ID + 128] = (global uint *)address - in + (address & 3) + (in == out) + (p != q);
}

KERNEL(scan_with_two_buffers) {
    local uint other[32];
    local uint *from = scratch, *to = other;
    uint own = get_local_id(0);
    from[own] = in[ID];
    for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[own] = from[own] + (own >= distance ? from[own - distance] : 0);
        local uint *old = from;
        from = to, to = old;
    }
    out[ID] = from[own];
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
KERNEL(atomics) {
    uint x = in[ID];
    scratch[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(scratch + x % 8);
    atomic_max(scratch + 8, x);
    atomic_min((local int *)scratch + 9, (int)x);
    atomic_xor(out + 200, x);
    atomic_sub(out + 201, x);
    atom_add((global ulong *)out + 101, (ulong)x * n);
    uint seen = 0, old;
    do seen = atomic_cmpxchg(out + 204, old = seen, seen + x); while (seen != old);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = scratch[get_local_id(0)];
}

KERNEL(async_copies) {
    uint group = get_group_id(0);
    event_t event = async_work_group_strided_copy(scratch, in + group, 45, 3, 0);
    wait_group_events(1, &event);
    scratch[get_local_id(0)] += scratch[44];
    barrier(CLK_LOCAL_MEM_FENCE);
    prefetch(in, 4);
    event = async_work_group_copy((global uchar4 *)out + 64 * group, (local uchar4 *)scratch, 41, 0);
    wait_group_events(1, &event);
}

KERNEL(vectors) {
    uchar16 bytes = vload16(ID, (global const uchar *)in + 1);
    short8 shorts = as_short8(bytes) >> (short8)3;
    long2 longs = as_long2(shuffle(bytes, bytes.sFEDCBA9876543210));
    int3 three = vload3(ID, (global const int *)in);
    int4 chosen = select(as_int4(longs), (int4)(three, n), convert_int4(shorts.even) < 0);
    vstore3(three.zxy / 3 + any(shorts > (short)4000) + all(three > 0), ID, (global int *)out);
    vstore4(bitselect(chosen, chosen.wzyx, shuffle2(chosen.lo, three.xy, as_uint4(bytes))), ID + 96, (global int *)out);
    global half *halves = (global half *)(out + 896 + ID);
    vstore_half2_rtz((float2)(three.x * 1e-6f, 0.1f), 0, halves);
    vstore_half(vload_half(1, halves) * n, 1, halves);
}

KERNEL(neighbours_of_each_width) {
    uint x = in[ID];
    for (int round = 0; round < 2; round++, x = x * 5 + 1) {
        if (round == 1 && ID > 40 && x & 8) continue;
        ((global uchar *)out)[ID + 1] = x;
        ((global ushort *)(out + 64))[ID + 1] = x;
        ((global uint2 *)(out + 256))[ID] = (uint2)(x, ~x);
        ((local ulong *)scratch)[get_local_id(0)] = (ulong)x * n;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[768 + ID] = scratch[2 * get_local_id(0) ^ 5];
}

#define INTEGERS(T, x, y, z) (ulong)(abs((T)x) + abs_diff((T)x, (T)y) + add_sat((T)x, (T)y) + 3 * sub_sat((T)x, (T)y) \
    + hadd((T)x, (T)y) + 5 * rhadd((T)x, (T)y) + clz((T)(x >> z % 32)) + mad_hi((T)x, (T)y, (T)z) + popcount((T)x) \
    + 7 * mad_sat((T)x, (T)(y % 4), (T)z) + rotate((T)x, (T)y) + clamp((T)x, (T)1, (T)100) + convert_##T##_sat(x) \
    + convert_##T##_sat((long)y) + convert_##T##_sat_rtp((int)x * 1e-7f) + convert_##T##_sat_rte((long)y * 1.5))

KERNEL(integer_functions) {
    ulong x = upsample(in[ID], in[ID + 1]), y = upsample(in[ID + 2], in[ID + 3]), z = in[ID + 4];
    global ulong *to = (global ulong *)out + 4 * ID;
    to[0] = INTEGERS(char, x, y, z) ^ INTEGERS(uchar, x, y, z) << 32;
    to[1] = INTEGERS(short, x, y, z) ^ INTEGERS(ushort, x, y, z) << 32;
    to[2] = (uint)INTEGERS(int, x, y, z) ^ INTEGERS(uint, x, y, z) << 32;
    to[3] = INTEGERS(long, x, y, z) ^ INTEGERS(ulong, x, y, z) + x / (z + 1) + mad24((uint)x >> 8, (uint)y >> 8, 1u);
}
