/* The release of ADIOS2 that paso stands in for, and the features of it that paso has. C includes this file too. */
#pragma once

#define ADIOS2_VERSION_MAJOR 2
#define ADIOS2_VERSION_MINOR 12
#define ADIOS2_VERSION_PATCH 1
#define ADIOS2_VERSION 21201
#define ADIOS2_VERSION_STR "2.12.1"

/* Engines. */
#define ADIOS2_HAVE_BP5
#define ADIOS2_HAVE_SST

/* Operators. */
#define ADIOS2_HAVE_BLOSC2
#define ADIOS2_HAVE_BZIP2
#define ADIOS2_HAVE_ZFP

/* Device pointers are accepted. ADIOS2_HAVE_CUDA is not set, since programs take it to mean that CUDA's headers exist. */
#define ADIOS2_HAVE_GPU_SUPPORT

#define ADIOS2_HAVE_MPI

#define ADIOS2_FEATURE_LIST "BP5", "SST", "BLOSC2", "BZIP2", "ZFP", "GPU_SUPPORT", nullptr

/* The MPI targets of the CMake package set this to 1, which declares the calls that take a communicator. */
#ifndef ADIOS2_USE_MPI
#define ADIOS2_USE_MPI 0
#endif

#ifndef ADIOS2_DEPRECATED
#define ADIOS2_DEPRECATED __attribute__((deprecated))
#endif
