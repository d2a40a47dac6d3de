#include "interpose/arch/arch.h"

#include "interpose/base/readable.h"

#include <string.h>

enum {
    LONGEST_CALL = 7,
    PROLOGUE_BYTES = 96,
    LONGEST_INSTRUCTION = 15,
};

static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
/* lea N(%rsp), %r11: where a loop that touches each page of a large frame will stop */
static const unsigned char probe_loop[] = {0x4c, 0x8d, 0x9c, 0x24};

static intptr_t signed_32(const unsigned char *bytes)
{
    int32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word = 0;
    readable_copy(&word, address, sizeof word);
    return word;
}

static uintptr_t past_plt(uintptr_t address)
{
    unsigned char code[ARCH_STUB_BYTES] = {0};
    readable_copy(code, address, sizeof code);
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == 0xf2; /* bnd */
    bool jumps_by_slot = code[at] == 0xff && code[at + 1] == 0x25;
    return jumps_by_slot ? word_at(address + at + 6 + (uintptr_t)signed_32(&code[at + 2])) : address;
}

/* Of the operand that starts with a ModRM byte. */
static size_t operand_length(const unsigned char *operand)
{
    unsigned mode = operand[0] >> 6;
    bool has_index = mode != 3 && (operand[0] & 7) == 4;
    bool has_no_base = mode == 0 && (operand[has_index] & 7) == 5;
    return 1U + has_index + (mode == 1 ? 1 : 0) + (mode == 2 || has_no_base ? 4 : 0);
}

bool arch_call_before(uintptr_t return_address, uintptr_t *target)
{
    unsigned char code[LONGEST_CALL + 1] = {0};
    const unsigned char *end = code + LONGEST_CALL;
    *target = 0;
    if (readable_copy(code, return_address - LONGEST_CALL, LONGEST_CALL) != LONGEST_CALL) {
        return false;
    }
    if (arch_follows_call_by_name((uintptr_t)end)) {
        uintptr_t named = return_address + (uintptr_t)signed_32(end - 4);
        *target = end[-5] == 0xe8 ? past_plt(named) : word_at(named);
        return true;
    }
    for (const unsigned char *call = code; call + 2 <= end; call++) {
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 && call + 1 + operand_length(call + 1) == end) {
            return true;
        }
    }
    return false;
}

bool arch_follows_system_call(uintptr_t address)
{
    unsigned char code[2] = {0};
    readable_copy(code, address - sizeof code, sizeof code);
    return code[0] == 0x0f && code[1] == 0x05;
}

/* Returns the instruction's length, or 0 for one that is not usual in a prologue. */
static size_t follow_prologue(const unsigned char *code, intptr_t *below_bp)
{
    if (memcmp(code, endbr64, sizeof endbr64) == 0) {
        return sizeof endbr64;
    }
    size_t prefix = (code[0] & 0xf0) == 0x40;
    const unsigned char *operand = code + prefix + 1;
    unsigned char operation = code[prefix];
    if ((operation & 0xf8) == 0x50) { /* push */
        *below_bp += (intptr_t)sizeof(uintptr_t);
        return prefix + 1;
    }
    if (code[0] == 0x48 && (operation == 0x81 || operation == 0x83) &&
        (*operand == 0xec || *operand == 0xc4)) {
        intptr_t amount = operation == 0x81 ? signed_32(operand + 1) : (int8_t)operand[1];
        *below_bp += *operand == 0xec ? amount : -amount; /* sub from sp, or add to it */
        return operation == 0x81 ? 7 : 4;
    }
    if (memcmp(code, probe_loop, sizeof probe_loop) == 0) {
        *below_bp -= signed_32(code + sizeof probe_loop);
        return 0;
    }
    if ((operation & 0xf8) == 0xb8) { /* a constant into a register */
        return prefix + 1 + ((code[0] & 0xf8) == 0x48 ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    if (operation == 0x83) { /* with a byte, as in the probe of a page */
        return prefix + 2 + operand_length(operand);
    }
    if (code[0] == 0x48 && operation == 0x89 && *operand == 0xe5) { /* mov sp to bp */
        *below_bp = 0;
    }
    bool moves_data =
        operation == 0x89 || operation == 0x8b || operation == 0x8d || operation == 0x31 || operation == 0x63;
    return moves_data ? prefix + 1 + operand_length(operand) : 0;
}

size_t arch_bytes_below_bp(uintptr_t function)
{
    unsigned char code[PROLOGUE_BYTES + LONGEST_INSTRUCTION] = {0};
    readable_copy(code, function, PROLOGUE_BYTES);
    intptr_t below_bp = 0;
    for (size_t at = 0, length = 1; at < PROLOGUE_BYTES && length > 0; at += length) {
        length = follow_prologue(code + at, &below_bp);
    }
    return below_bp < 0 ? 0 : (size_t)below_bp;
}
