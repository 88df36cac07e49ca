-- A store as mireg 0.1 wrote it. Never regenerate it: later releases must keep opening it.
PRAGMA application_id = 1296659047;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cells (
    key TEXT, round TEXT, "group" TEXT, task TEXT, estimator TEXT, method TEXT, n INTEGER,
    repetitions INTEGER, truth REAL, panel TEXT, series TEXT, x REAL
);
INSERT INTO "cells" VALUES('2712c8aefcb7dc75b1df6014','round 1','round 1','gaussian','ksg1','ksg1',50,2,2.23143551314209737101e-01,'gaussian','ksg1',50.0);
INSERT INTO "cells" VALUES('3a4101f6f00f8c095534be8f','round 1','round 1','gaussian','3kl','3kl',50,2,2.23143551314209737101e-01,'gaussian','3kl',50.0);
INSERT INTO "cells" VALUES('ad6b7216ceb2c9a26973a022','round 1','round 1','gaussian','ksg1','ksg1',100,2,2.23143551314209737101e-01,'gaussian','ksg1',100.0);
INSERT INTO "cells" VALUES('8e742f92e4f08b5d10f90561','round 1','round 1','gaussian','3kl','3kl',100,2,2.23143551314209737101e-01,'gaussian','3kl',100.0);
INSERT INTO "cells" VALUES('7e8a05f1e6241d8ef5d36d5b','round 2','round 2','gaussian','ksg1','ksg1',1000,4,2.23143551314209737101e-01,'gaussian','ksg1',1000.0);
CREATE TABLE machines (id INTEGER PRIMARY KEY, description TEXT UNIQUE);
INSERT INTO "machines" VALUES(1,'{"processor": "x86_64 znver5", "cores": 2, "memory": "24 GiB", "system": "Linux", "python": "3.11.7", "mireg": "0.1.0", "numpy": "2.4.6", "scipy": "1.17.1", "numba": "0.68.1"}');
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT DEFAULT CURRENT_TIMESTAMP, outline TEXT);
INSERT INTO "runs" VALUES(1,'2027-01-02 05:19:49','{"name": "old", "summary": "", "seed": 0, "rounds": [{"kind": "accuracy", "name": "round 1", "note": "", "standardize": false, "preprocess": "auto", "against": "n", "measure": "mutual_info", "show": "rmse", "compare": "estimators", "leaderboard": true, "symbols": {}}, {"kind": "bias_correlation", "name": "round 2", "note": "", "standardize": false, "preprocess": "auto", "against": "n", "symbols": {}}], "plugins": [{"kind": "distribution", "name": "gaussian", "package": "mireg 0.1.0", "code": "2676283e42dc", "libraries": "numpy 2.4.6"}, {"kind": "estimator", "name": "3kl", "package": "mireg 0.1.0", "code": "117e00db4b54", "libraries": "numpy 2.4.6"}, {"kind": "estimator", "name": "ksg1", "package": "mireg 0.1.0", "code": "2f5a198070eb", "libraries": "numpy 2.4.6"}]}');
CREATE TABLE trials (
    key TEXT, repetition INTEGER, estimator TEXT, task TEXT, n INTEGER, seed INTEGER,
    status TEXT, value REAL, seconds REAL, reason TEXT, details TEXT,
    run INTEGER REFERENCES runs, machine INTEGER REFERENCES machines,
    PRIMARY KEY (key, repetition)
);
INSERT INTO "trials" VALUES('7e8a05f1e6241d8ef5d36d5b',0,'ksg1','gaussian',1000,176406705123425,'ok',2.3198180722835859413e-01,3.07658919000004971167e-01,'','{"bias_x": 0.011086023169807557, "bias_xy": 0.014572301153205292}',1,1);
INSERT INTO "trials" VALUES('2712c8aefcb7dc75b1df6014',0,'ksg1','gaussian',50,170790232931709,'ok',3.1574632228422133684e-01,7.90319000316230813041e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('3a4101f6f00f8c095534be8f',0,'3kl','gaussian',50,170790232931709,'ok',4.16000695711758960992e-01,1.03549499999644467607e-03,'','{}',1,1);
INSERT INTO "trials" VALUES('7e8a05f1e6241d8ef5d36d5b',1,'ksg1','gaussian',1000,6669315261094,'ok',2.05904086335276126362e-01,6.24141000116651412099e-04,'','{"bias_x": 0.011188484845969349, "bias_xy": 0.038855298158209095}',1,1);
INSERT INTO "trials" VALUES('8e742f92e4f08b5d10f90561',0,'3kl','gaussian',100,237174647936340,'ok',2.00496984858367199855e-01,7.01124999977764673531e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('ad6b7216ceb2c9a26973a022',0,'ksg1','gaussian',100,237174647936340,'ok',1.46655773564011965293e-01,5.87466000069980509579e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('7e8a05f1e6241d8ef5d36d5b',2,'ksg1','gaussian',1000,203928238632469,'ok',1.58112407596147086508e-01,4.66966000203683506697e-04,'','{"bias_x": 0.011800004351397053, "bias_xy": 0.08874165975682358}',1,1);
INSERT INTO "trials" VALUES('2712c8aefcb7dc75b1df6014',1,'ksg1','gaussian',50,89220218454495,'ok',1.65748039250376039133e-01,3.73116999980993568897e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('3a4101f6f00f8c095534be8f',1,'3kl','gaussian',50,89220218454495,'ok',0.0755990874232064,6.50119999590970110148e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('7e8a05f1e6241d8ef5d36d5b',3,'ksg1','gaussian',1000,33214013465849,'ok',2.45837763065537284745e-01,4.47066000106133287772e-04,'','{"bias_x": 0.013549190916173348, "bias_xy": 0.002720725483201125}',1,1);
INSERT INTO "trials" VALUES('8e742f92e4f08b5d10f90561',1,'3kl','gaussian',100,198465074981131,'ok',5.93647415196574337881e-02,5.85222000154317356646e-04,'','{}',1,1);
INSERT INTO "trials" VALUES('ad6b7216ceb2c9a26973a022',1,'ksg1','gaussian',100,198465074981131,'ok',0.0512263862585102,3.69661999684467446058e-04,'','{}',1,1);
COMMIT;
