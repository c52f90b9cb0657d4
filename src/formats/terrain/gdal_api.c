// Loading GDAL and fencing it in.
#include "formats/terrain/gdal_api.h"

#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "formats/terrain/grid.h"

static const char *const settings[][2] = {
    {"CPL_VSIL_CURL_ALLOWED_FILENAME", "none"}, // closes the remote file systems
    {"GTIFF_REPORT_COMPD_CS", "YES"},           // the vertical CRS has the unit of heights
};

static bool load(Gdal *gdal, char *error, size_t size) {
    static const char *const drivers[] = {"GDALRegister_GTiff", "RegisterOGRShape", "RegisterOGRGeoJSON"};
    static const Import functions[] = {
#define GDAL_ENTRY(name) {#name, offsetof(Gdal, name)},
        GDAL_FUNCTIONS(GDAL_ENTRY)};
    bool ok = system_import(SASTRUGI_GDAL, functions, COUNT_OF(functions), gdal, error, size);
    for (size_t i = 0; ok && i < COUNT_OF(drivers); i++) {
        AnyFunction *enrol;
        if ((ok = system_import(SASTRUGI_GDAL, &(Import){drivers[i]}, 1, (void *)&enrol, error, size)))
            enrol();
    }
    return ok;
}

// GeoJSON may give its CRS as a link, which the library would follow.
static CPLHTTPResult *refuse_fetch(const char *url, CSLConstList options, GDALProgressFunc progress,
                                   void *progress_data, CPLHTTPFetchWriteFunc write, void *write_data, void *user) {
    (void)options, (void)progress, (void)progress_data, (void)write, (void)write_data;
    const Gdal *gdal = user;
    context_record(gdal->ctx, STATUS_BAD_INPUT,
                   "a map file refers to %.200s, and nothing is fetched from a network; name its CRS by an EPSG code",
                   url);
    CPLHTTPResult *result = gdal->CPLCalloc(1, sizeof *result);
    result->nStatus = 1;
    result->pszErrBuf = gdal->CPLStrdup("refused");
    return result;
}

bool gdal_enter(Context *ctx, const char *path, Gdal *gdal) {
    *gdal = (Gdal){ctx};
    char error[300];
    if (!load(gdal, error, sizeof error))
        return run_failed(ctx, "%s: needs GDAL: %s; install the package libgdal-dev", path, error);
    context_expect(ctx, FOR_LIBRARIES, GDAL_RESIDENT_BYTES);
    gdal->CPLPushErrorHandler(gdal->CPLQuietErrorHandler);
    gdal->CPLErrorReset();
    gdal->CPLHTTPPushFetchCallback(refuse_fetch, gdal);
    gdal->OSRSetPROJEnableNetwork(0);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        gdal->CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
    return true;
}

void gdal_leave(const Gdal *gdal) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        gdal->CPLSetThreadLocalConfigOption(settings[i][0], NULL);
    gdal->CPLHTTPPopFetchCallback();
    gdal->CPLPopErrorHandler();
}

bool gdal_refuse(const Gdal *gdal, const char *path, const char *place) {
    char cause[300];
    snprintf(cause, sizeof cause, "%s", gdal->CPLGetLastErrorMsg());
    text_make_printable(cause);
    return bad_input(gdal->ctx, "%s: %s is cut, damaged or of another format (%s); copy or export the file again", path,
                     place, cause[0] ? cause : "GDAL gives no reason");
}

static bool check_local(Context *ctx, const char *path) {
    if (text_starts_with(path, "/vsi"))
        return bad_input(ctx, "%s: GDAL's virtual paths are not opened; download or unpack the file first", path);
    size_t size = 0;
    FILE *file = file_open(ctx, path, &size);
    if (file)
        fclose(file);
    return file && (size || bad_input(ctx, "%s: the file is empty; copy or export it again", path));
}

GDALDatasetH gdal_open(const Gdal *gdal, const char *path, const char *driver) {
    Context *ctx = gdal->ctx;
    bool raster = strcmp(driver, "GTiff") == 0;
    const char *name = text_file_name(path);
    // A raster sees only its world file and its notes: overviews and masks beside it could be of any format.
    // A leading "./" keeps a name from being taken for a URL or a driver's own syntax.
    Bytes local = {0}, world = {0}, notes = {0};
    GDALDatasetH dataset = NULL;
    if (check_local(ctx, path) && bytes_print(ctx, &local, "%s%s", path[0] == '/' ? "" : "./", path) &&
        bytes_print(ctx, &world, "%.*stfw", (int)(text_extension(name) - name), name) &&
        bytes_print(ctx, &notes, "%s.aux.xml", name)) {
        const char *siblings[] = {name, (char *)world.items, (char *)notes.items, NULL};
        unsigned flags = GDAL_OF_READONLY | GDAL_OF_VERBOSE_ERROR | (raster ? GDAL_OF_RASTER : GDAL_OF_VECTOR);
        dataset = gdal->GDALOpenEx((char *)local.items, flags, (const char *const[]){driver, NULL}, NULL,
                                   raster ? siblings : NULL);
        if (!dataset)
            gdal_refuse(gdal, path, "its header");
    }
    ARRAY_FREE(&local);
    ARRAY_FREE(&world);
    ARRAY_FREE(&notes);
    return dataset;
}

OGRSpatialReferenceH gdal_crs(const Gdal *gdal, const char *wkt) {
    OGRSpatialReferenceH crs = wkt && wkt[0] ? gdal->OSRNewSpatialReference(wkt) : NULL;
    if (crs)
        gdal->OSRSetAxisMappingStrategy(crs, OAMS_TRADITIONAL_GIS_ORDER);
    return crs;
}

char *gdal_wkt(const Gdal *gdal, OGRSpatialReferenceH crs, const char *format) {
    char *made = NULL;
    bool ok = gdal->OSRExportToWktEx(crs, &made, (const char *const[]){format, "MULTILINE=NO", NULL}) == OGRERR_NONE;
    char *wkt = ok ? text_copy(gdal->ctx, made) : NULL;
    gdal->VSIFree(made);
    return wkt;
}
