/* What Linux says of each GPU's place on the PCI bus. */
#include "include/array.h"
#include "interpose/base/text_file.h"
#include "interpose/machine/survey.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Short, because the thread that starts CUDA may have a small stack. */
enum {
    LONGEST_PATH = 512,
    LONGEST_LINE = 64
};

/* From the PCI Express specification. */
enum {
    COMMAND_REGISTER = 0x04,
    COMMAND_BUS_MASTER = 1 << 2,
    FIRST_PRIVILEGED_REGISTER = 0x80, /* Linux shows no more than this of any device to other users */
    FIRST_EXTENDED_CAPABILITY = 0x100,
    MOST_EXTENDED_CAPABILITIES = 480,
    CAPABILITY_ID_MASK = 0xffff,
    CAPABILITY_NEXT_SHIFT = 20,
    CAPABILITY_ACS = 0x0d,
    ACS_REGISTERS = 4,
    ACS_REDIRECTS = (1 << 2 | 1 << 3) << 16, /* requests, completions */
};

struct path {
    char text[LONGEST_PATH];
};

struct line {
    char text[LONGEST_LINE];
};

enum acs {
    ACS_OFF,
    ACS_UNKNOWN,
    ACS_ON
};

/* Empty if too long. */
static const char *path_of(struct path *path, const char *device, const char *file)
{
    const char *root = getenv("P2PTRACE_SYSFS");
    int length = snprintf(path->text, sizeof path->text, "%s/bus/pci/devices/%s%s",
                          root != NULL && root[0] != '\0' ? root : "/sys", device, file);
    return (size_t)length < sizeof path->text ? path->text : "";
}

/* Each of these readers gives null for what it cannot read. */
static const char *read_line(struct line *line, const char *device, const char *file)
{
    text_file_read(path_of(&(struct path){0}, device, file), line->text, sizeof line->text);
    line->text[strcspn(line->text, "\n")] = '\0';
    return line->text[0] != '\0' ? line->text : NULL;
}

static const char *read_link(struct path *target, const char *device, const char *file)
{
    ssize_t length = readlink(path_of(&(struct path){0}, device, file), target->text, sizeof target->text);
    if (length <= 0 || (size_t)length == sizeof target->text) {
        return NULL;
    }
    target->text[length] = '\0';
    return target->text;
}

static const char *read_number(struct line *line, const char *device, const char *file, long least, long most)
{
    char *end = NULL;
    const char *text = read_line(line, device, file);
    long number = text == NULL ? 0 : strtol(text, &end, 10);
    return text != NULL && *end == '\0' && number >= least && number <= most ? text : NULL;
}

static const char *read_generation(const char *device, const char *file)
{
    static const struct {
        long gigatransfers;
        const char *generation;
    } speeds[] = {{2, "1"}, {5, "2"}, {8, "3"}, {16, "4"}, {32, "5"}, {64, "6"}};
    struct line line;
    long speed = read_line(&line, device, file) == NULL ? 0 : strtol(line.text, NULL, 10);
    for (size_t i = 0; i < ARRAY_LENGTH(speeds); i++) {
        if (speeds[i].gigatransfers == speed) {
            return speeds[i].generation;
        }
    }
    return NULL;
}

/* One at a time: some devices do not bear having all their registers read. All ones means no answer. */
static bool read_register(const char *device, uint32_t offset, uint32_t *value)
{
    int file = open(path_of(&(struct path){0}, device, "/config"), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool is_read = pread(file, value, sizeof *value, offset) == sizeof *value;
    close(file);
    return is_read && *value != UINT32_MAX;
}

static const char *read_bus_master(const char *device)
{
    uint32_t command = 0;
    if (!read_register(device, COMMAND_REGISTER, &command)) {
        return NULL;
    }
    return command & COMMAND_BUS_MASTER ? "on" : "off";
}

static enum acs read_acs(const char *bridge)
{
    uint32_t value = 0;
    if (!read_register(bridge, FIRST_PRIVILEGED_REGISTER, &value)) {
        return ACS_UNKNOWN;
    }
    uint32_t at = FIRST_EXTENDED_CAPABILITY;
    for (int i = 0; i < MOST_EXTENDED_CAPABILITIES && at != 0 && read_register(bridge, at, &value); i++) {
        if ((value & CAPABILITY_ID_MASK) == CAPABILITY_ACS) {
            if (!read_register(bridge, at + ACS_REGISTERS, &value)) {
                return ACS_UNKNOWN;
            }
            return value & ACS_REDIRECTS ? ACS_ON : ACS_OFF;
        }
        at = value >> CAPABILITY_NEXT_SHIFT & ~UINT32_C(3);
    }
    return ACS_OFF;
}

/* The part from the root complex on, as in pci0000:00/0000:00:01.0/0000:01:00.0. */
static const char *read_pci_path(struct path *link, const char *device)
{
    const char *path = read_link(link, device, "");
    while (path != NULL && (path = strstr(path, "/pci")) != NULL) {
        path += strlen("/pci");
        if (strspn(path, "0123456789abcdef") >= strlen("0000")) {
            return path - strlen("pci");
        }
    }
    return NULL;
}

static void put_acs(const struct survey *survey, int device, const char *pci_path)
{
    static const char *const names[] = {[ACS_OFF] = "off", [ACS_ON] = "on"};
    struct path redirecting = {""};
    char *end = redirecting.text;
    enum acs state = pci_path == NULL ? ACS_UNKNOWN : ACS_OFF;
    for (const char *at = pci_path, *slash = NULL; at != NULL && (slash = strchr(at, '/')); at = slash + 1) {
        struct line bridge;
        snprintf(bridge.text, sizeof bridge.text, "%.*s", (int)(slash - at), at);
        enum acs own = isdigit((unsigned char)*at) ? read_acs(bridge.text) : ACS_OFF;
        if (own == ACS_ON) {
            end = stpcpy(stpcpy(end, end == redirecting.text ? "" : " "), bridge.text);
        }
        state = own > state ? own : state;
    }
    survey_put_gpu(survey, device, "acs", names[state]);
    if (state == ACS_ON) {
        survey_put_gpu(survey, device, "acs_bridges", redirecting.text);
    }
}

static const char *read_iommu_mode(const char *id)
{
    struct line type;
    if (read_line(&type, id, "/iommu_group/type") == NULL) {
        return NULL;
    }
    if (strncmp(type.text, "DMA", strlen("DMA")) == 0) {
        return "translated";
    }
    return strcmp(type.text, "identity") == 0 ? "passthrough" : NULL;
}

static void put_iommu(const struct survey *survey, int device, const char *id)
{
    struct path path;
    if (read_link(&path, id, "/iommu_group") != NULL) {
        survey_put_gpu(survey, device, "iommu", read_iommu_mode(id));
        survey_put_gpu(survey, device, "iommu_group", basename(path.text));
        return;
    }
    /* A sandbox's partial sysfs has no groups either, and that says nothing of the machine. */
    bool shows_groups = access(path_of(&path, id, ""), F_OK) == 0 &&
                        access(path_of(&path, "", "../../../kernel/iommu_groups"), F_OK) == 0;
    survey_put_gpu(survey, device, "iommu", shows_groups ? "off" : NULL);
}

static void put_gpu(const struct survey *survey, int device, const char *id)
{
    const long most_lanes = 32;
    struct line line;
    struct path link;
    const char *pci_path = read_pci_path(&link, id);
    survey_put_gpu(survey, device, "pci_path", pci_path);
    survey_put_gpu(survey, device, "numa_node", read_number(&line, id, "/numa_node", 0, INT32_MAX));
    survey_put_gpu(survey, device, "link_generation", read_generation(id, "/current_link_speed"));
    survey_put_gpu(survey, device, "max_link_generation", read_generation(id, "/max_link_speed"));
    survey_put_gpu(survey, device, "link_width",
                   read_number(&line, id, "/current_link_width", 1, most_lanes));
    survey_put_gpu(survey, device, "max_link_width",
                   read_number(&line, id, "/max_link_width", 1, most_lanes));
    survey_put_gpu(survey, device, "bus_master", read_bus_master(id));
    put_iommu(survey, device, id);
    put_acs(survey, device, pci_path);
}

void survey_sysfs(const struct survey *survey)
{
    for (int device = 0; device < survey->count; device++) {
        /* CUDA writes it in capitals. */
        char id[SURVEY_PCI_ID_BYTES] = "";
        for (size_t i = 0; i + 1 < sizeof id; i++) {
            id[i] = (char)tolower((unsigned char)survey->pci_ids[device][i]);
        }
        put_gpu(survey, device, id[0] != '\0' ? id : SURVEY_UNKNOWN);
    }
}
