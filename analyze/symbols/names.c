#include "analyze/symbols/names.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

/* Declared here because conda-forge has libiberty, but not its header. */
int cplus_demangle_v3_callback(const char *symbol, int options, void (*take)(const char *, size_t, void *),
                               void *data);
enum {
    DMGL_PARAMS = 1,
    DMGL_ANSI = 2
};

#define FORTRAN_PROGRAM "MAIN__"
#define FORTRAN_MODULE_MARK "_MOD_"

/* Substitutions let a short crafted name grow exponentially; no real name comes near this length. */
enum {
    LONGEST_DEMANGLED = 16384
};

static const char *find_module_mark(const char *symbol)
{
    return g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, FORTRAN_MODULE_MARK) : NULL;
}

bool name_is_fortran(const char *symbol)
{
    return strcmp(symbol, FORTRAN_PROGRAM) == 0 || find_module_mark(symbol);
}

struct demangling {
    GString *text;
    jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *data)
{
    struct demangling *demangling = data;
    if (demangling->text->len > LONGEST_DEMANGLED) {
        longjmp(demangling->too_long, 1); /* safe: this form of the demangler allocates nothing */
    }
    g_string_append_len(demangling->text, piece, (gssize)length);
}

static bool demangle_cplusplus(const char *symbol, int options, GString *text)
{
    struct demangling demangling = {.text = text};
    if (setjmp(demangling.too_long)) {
        return false;
    }
    return cplus_demangle_v3_callback(symbol, options, append_piece, &demangling) != 0;
}

const char *name_demangle(const char *symbol)
{
    if (strcmp(symbol, FORTRAN_PROGRAM) == 0) {
        return g_intern_static_string("main program");
    }
    g_autoptr(GString) name = g_string_new(NULL);
    const char *mark = find_module_mark(symbol);
    if (mark) {
        g_string_printf(name, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2,
                        mark + strlen(FORTRAN_MODULE_MARK));
    } else if (!demangle_cplusplus(symbol, DMGL_ANSI, name)) {
        return g_intern_string(symbol);
    }
    return g_intern_string(name->str);
}

/* A new array of the parameters' types, the last first. It is read backwards because names hold brackets too.
 */
static GPtrArray *parameter_types(const GString *declaration)
{
    GPtrArray *types = g_ptr_array_new_with_free_func(g_free);
    size_t end = declaration->len - 1;
    int depth = 1;
    for (size_t i = end; depth > 0 && i-- > 0;) {
        char letter = declaration->str[i];
        depth += (strchr(")>]}", letter) != NULL) - (strchr("(<[{", letter) != NULL);
        if (depth == 0 || (depth == 1 && letter == ',')) {
            g_ptr_array_add(types, g_strndup(declaration->str + i + 1, end - i - 1));
            end = i;
        }
    }
    return types;
}

bool name_has_const_pointer(const char *symbol, int parameter)
{
    g_autoptr(GString) declaration = g_string_new(NULL);
    if (!demangle_cplusplus(symbol, DMGL_ANSI | DMGL_PARAMS, declaration) ||
        !g_str_has_suffix(declaration->str, ")")) {
        return false;
    }
    g_autoptr(GPtrArray) types = parameter_types(declaration);
    return parameter >= 0 && (guint)parameter < types->len &&
           g_str_has_suffix(types->pdata[types->len - 1 - (guint)parameter], " const*");
}
