#pragma once

// The whole library.
#include "spinet/anneal.h"
#include "spinet/batches.h"
#include "spinet/boltzmann.h"
#include "spinet/compare.h"
#include "spinet/dataset.h"
#include "spinet/error.h"
#include "spinet/explain.h"
#include "spinet/export.h"
#include "spinet/image_sheet.h"
#include "spinet/model.h"
#include "spinet/parameters.h"
#include "spinet/read.h"
#include "spinet/recall.h"
#include "spinet/report.h"
#include "spinet/threshold_network.h"
#include "spinet/train.h"
